package taskfarm.cli;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import taskfarm.client.RunHandle;
import taskfarm.job.Event;
import taskfarm.journal.RunFolder;
import taskfarm.journal.RunPaths;
import taskfarm.os.ThisProcess;

/** JOBFILE and {@code --run-dir}, which every command about a run takes. */
final class RunLocation {
    @Parameters(index = "0", paramLabel = "JOBFILE", description = "The list of jobs; - for stdin.")
    String jobFile = "";

    @Option(names = "--run-dir", paramLabel = "DIR", description = "The run folder (default: JOBFILE.run).")
    @Nullable
    String runDir;

    RunPaths paths() {
        return RunPaths.of(ThisProcess.directory(), jobFile, runDir);
    }

    RunFolder folder() {
        return paths().requiredFolder();
    }

    RunHandle handle() {
        return handle(event -> {});
    }

    RunHandle handle(Consumer<Event> events) {
        return new RunHandle(paths(), ThisProcess.environment(), events, Console::warn);
    }
}
