package taskfarm.cli;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import taskfarm.job.Event;
import taskfarm.journal.RunFolder;
import taskfarm.process.ThisProcess;
import taskfarm.workflow.run.RunPlace;
import taskfarm.workflow.run.RunView;

/** JOBFILE and {@code --run-dir}, which every command about a run takes. */
final class RunLocation {
    @Parameters(index = "0", paramLabel = "JOBFILE", description = "The list of jobs; - for stdin.")
    String jobFile = "";

    @Option(names = "--run-dir", paramLabel = "DIR", description = "The run folder (default: JOBFILE.run).")
    @Nullable
    String runDir;

    RunPlace place() {
        return RunPlace.of(ThisProcess.directory(), jobFile, runDir);
    }

    RunFolder folder() {
        return place().requiredFolder();
    }

    RunView view() {
        return view(event -> {});
    }

    RunView view(Consumer<Event> events) {
        return RunView.open(place(), events, Console::warn);
    }
}
