package taskfarm.cli;

import java.nio.file.Files;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import taskfarm.client.RunHandle;
import taskfarm.job.Event;
import taskfarm.journal.RunFolder;
import taskfarm.journal.RunPaths;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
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
        return handle(null);
    }

    /** Where the run folder was typed in place of the job file, this takes what was meant. */
    RunLocation allowingFolder() {
        String folder = jobFile.endsWith("/") ? jobFile.substring(0, jobFile.length() - 1) : jobFile;
        if (runDir == null
                && !folder.isEmpty()
                && Files.isDirectory(Raw.path(PathNames.resolve(ThisProcess.directory(), folder)))) {
            boolean besideItsList = folder.endsWith(".run")
                    && Files.isRegularFile(
                            Raw.path(PathNames.resolve(ThisProcess.directory(), folder.replaceFirst("\\.run$", ""))));
            runDir = besideItsList ? null : folder;
            jobFile = besideItsList ? folder.substring(0, folder.length() - ".run".length()) : "-";
        }
        return this;
    }

    RunHandle handle(@Nullable Consumer<Event> events) {
        return new RunHandle(paths(), ThisProcess.environment(), events, Console::warn);
    }
}
