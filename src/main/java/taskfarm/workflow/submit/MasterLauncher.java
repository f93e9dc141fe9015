package taskfarm.workflow.submit;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.ExternalCommand;
import taskfarm.journal.SubmissionFiles;
import taskfarm.os.ExitStatus;
import taskfarm.os.Installation;
import taskfarm.os.ThisProcess;

/** Runs the masters that one allocation's standby starts, as children of this process. */
final class MasterLauncher {
    /** The master that ends a run takes the other batch jobs out of the queue first. */
    private static final Duration EXIT_PATIENCE = Duration.ofMinutes(2);

    /**
     * Its arguments are the output file, the piped list's copy if there is one, and the command. The farm knows a job's
     * processes by their limit on file locks, and a master is no job.
     */
    private static final String WRAPPER =
            "ulimit -S -x hard; [[ ! -e $1 ]] || exec <\"$1\"; exec \"${@:2}\" >>\"$0\" 2>&1";

    private final IntFunction<List<String>> words;
    private final Map<String, String> environment;
    private final SubmissionFiles files;
    private @Nullable Process latest;
    private boolean closed;

    MasterLauncher(IntFunction<List<String>> words, Map<String, String> environment, SubmissionFiles files) {
        this.words = words;
        this.environment = environment;
        this.files = files;
    }

    /** Returns the master's exit status. */
    int run(int master) {
        try {
            Process process = start(master);
            return process == null ? ExitStatus.OK : process.waitFor();
        } catch (IOException cannotStart) {
            return ExitStatus.FARM_FAILED;
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Has a master that still runs here hand over, and waits for its end. */
    synchronized void close() {
        closed = true;
        try {
            if (latest != null) {
                latest.destroy();
                latest.waitFor(EXIT_PATIENCE.toSeconds(), TimeUnit.SECONDS);
                latest.destroyForcibly();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private synchronized @Nullable Process start(int master) throws IOException {
        if (closed) {
            return null;
        } else if (latest != null) {
            latest.destroyForcibly(); // It is frozen, or the standby would not have started another.
        }
        List<String> command = new ArrayList<>(List.of("/bin/bash", "-pc", WRAPPER, files.output(), files.list()));
        command.addAll(Installation.command(words.apply(master)));
        latest = ExternalCommand.of(command)
                .environment(environment)
                .in(ThisProcess.directory())
                .builder()
                .redirectInput(new File("/dev/null"))
                .redirectOutput(ProcessBuilder.Redirect.INHERIT)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        return latest;
    }
}
