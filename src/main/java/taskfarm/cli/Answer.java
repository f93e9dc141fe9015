package taskfarm.cli;

import java.io.IOException;
import java.io.OutputStream;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.ProcFiles;
import taskfarm.os.Signal;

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
            if (ProcFiles.target(1).startsWith("pipe:") || ProcFiles.target(1).startsWith("socket:")) {
                return ExitStatus.ofSignal(Signal.number("PIPE"));
            }
            throw new FarmError("stdout: can't write (" + FarmError.reason(failure) + "); send it elsewhere", failure);
        }
    }
}
