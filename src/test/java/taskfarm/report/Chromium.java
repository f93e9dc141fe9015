package taskfarm.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import taskfarm.os.Raw;

/** Opens a page in a real, headless browser. */
final class Chromium {
    private Chromium() {}

    /** Runs a script after the page's own, and returns the lines that it gave to {@code say}. */
    static List<String> ask(String page, String script, Path folder) throws IOException, InterruptedException {
        String probe = "<script>const said = []; const say = line => said.push(line);" + script
                + "document.documentElement.dataset.said = encodeURIComponent(said.join('\\n'));</script></body>";
        Path file = Files.writeString(folder.resolve("page.html"), page.replace("</body>", probe));
        Path dom = folder.resolve("dom.html");
        ProcessBuilder builder = new ProcessBuilder(command(file, folder))
                .redirectOutput(dom.toFile())
                .redirectError(folder.resolve("stderr").toFile());
        builder.environment().put("HOME", folder.toString());
        Process browser = builder.start();
        try {
            assertThat(browser.waitFor(3, TimeUnit.MINUTES)).isTrue();
        } finally {
            browser.descendants().forEach(ProcessHandle::destroyForcibly);
            browser.destroyForcibly();
        }
        String errors = Raw.of(Files.readAllBytes(folder.resolve("stderr")));
        assumeFalse(errors.contains("No usable sandbox"), "this system gives chromium no sandbox");
        String[] parts = Files.readString(dom).split("data-said=\"", 2);
        assertThat(parts).as(errors).hasSize(2);
        return URLDecoder.decode(parts[1].substring(0, parts[1].indexOf('"')), UTF_8)
                .lines()
                .toList();
    }

    private static List<String> command(Path page, Path folder) {
        Optional<Path> program = Stream.of(System.getenv("PATH").split(":", -1))
                .flatMap(bin -> Stream.of("chromium", "google-chrome").map(name -> Path.of(bin, name)))
                .filter(Files::isExecutable)
                .findFirst();
        assumeTrue(program.isPresent(), "no chromium on PATH");
        List<String> command = new ArrayList<>(List.of(
                program.get().toString(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=" + folder.resolve("profile"),
                "--dump-dom"));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--no-sandbox");
        }
        command.add(page.toUri().toString());
        return command;
    }
}
