package taskfarm.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.client.RunStatus;
import taskfarm.journal.RunPaths;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.report.History;
import taskfarm.report.HtmlReport;

/** {@code scheduler report}. */
@Command(mixinStandardHelpOptions = true, description = "Write a run's timeline, charts and tables as one HTML file.")
final class ReportCommand implements Callable<Integer> {
    @Mixin
    RunLocation location = new RunLocation();

    @Option(
            names = "-o",
            paramLabel = "FILE.html",
            description = "Where to write it (default: JOBFILE.html); - for stdout.")
    @Nullable
    String output;

    @Override
    public Integer call() throws IOException {
        RunPaths paths = location.allowingFolder().paths();
        String folder = paths.requiredFolder().name();
        String name = output != null ? output : paths.piped() ? folder + "/report.html" : paths.jobFile() + ".html";
        History history = new History();
        RunStatus status = location.handle(history).statusOfJournal();
        String title = PathNames.lastPart(paths.piped() ? folder : paths.jobFile());
        byte[] page = HtmlReport.render(title, status, history).getBytes(UTF_8);
        if (name.equals("-")) {
            return Answer.print(out -> out.write(page));
        }
        save(page, name, paths);
        return Answer.print(out -> out.write(Raw.bytes(name + "\n")));
    }

    private static void save(byte[] page, String name, RunPaths paths) {
        Path file = Raw.path(PathNames.resolve(paths.launchDirectory(), name));
        Path jobFile = Raw.path(paths.jobPath());
        try {
            if (!paths.piped() && Files.exists(file) && Files.exists(jobFile) && Files.isSameFile(file, jobFile)) {
                throw new UserError(name + ": that is the job file; name another file with -o");
            }
            Files.write(file, page);
        } catch (IOException failure) {
            throw new UserError(
                    name + ": can't write the report (" + FarmError.reason(failure) + "); name another file with -o");
        }
    }
}
