package taskfarm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import taskfarm.e2e.Farm;

/** Types lines into a bash whose environment holds little more than $DIST and $CHECKOUT. */
record Bash(int status, String out, String err) {
    static final Path DIST = Farm.HOME;

    static Bash run(Path folder, String script) throws IOException, InterruptedException {
        Path out = Files.createTempFile(folder, "out", "");
        Path err = Files.createTempFile(folder, "err", "");
        ProcessBuilder builder = new ProcessBuilder("/bin/bash", "--norc", "-ec", script)
                .directory(folder.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        Map<String, String> environment = builder.environment();
        environment.clear();
        environment.put("PATH", DIST.resolve("bin") + ":/usr/bin:/bin");
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        environment.put("DIST", DIST.toString());
        environment.put("CHECKOUT", DIST.getParent().getParent().toString());
        Process bash = builder.start();
        bash.getOutputStream().close();
        try {
            assertThat(bash.waitFor(3, TimeUnit.MINUTES)).as("ends: " + script).isTrue();
        } finally {
            bash.descendants().forEach(ProcessHandle::destroyForcibly);
            bash.destroyForcibly();
        }
        return new Bash(bash.exitValue(), read(out), read(err));
    }

    /** The stdout of a script that must succeed. */
    static String output(Path folder, String script) throws IOException, InterruptedException {
        Bash result = run(folder, script);
        assertThat(result.status()).as(result.toString()).isZero();
        return result.out();
    }

    private static String read(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8);
    }
}
