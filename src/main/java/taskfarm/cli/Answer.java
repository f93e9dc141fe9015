package taskfarm.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Signal;

/** What a command prints on stdout. An answer that was cut short never ends with status 0. */
@FunctionalInterface
interface Answer {
    void writeTo(OutputStream out) throws IOException;

    /** Returns the exit status. When a reader such as {@code head} has had enough, it ends as {@code cat} would. */
    static int print(Answer answer) {
        try {
            answer.writeTo(Console.stdout());
            return ExitStatus.OK;
        } catch (IOException failure) {
            if (device().startsWith("pipe:") || device().startsWith("socket:")) {
                return ExitStatus.ofSignal(Signal.number("PIPE"));
            }
            throw new FarmError("stdout: can't write (" + FarmError.reason(failure) + "); send it elsewhere", failure);
        }
    }

    static boolean goesToTerminal() {
        return device().startsWith("/dev/pts/") || device().startsWith("/dev/tty");
    }

    private static String device() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/1")).toString();
        } catch (IOException closed) {
            return "";
        }
    }
}
