package taskfarm.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import taskfarm.batch.RelayedLines;
import taskfarm.job.Raw;

/** Stdout and stderr, for raw text. Each write is whole, and none lands in the middle of the progress bar. */
final class Console {
    private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);
    private static final OutputStream ERR = new FileOutputStream(FileDescriptor.err);
    private static final String ERASE_LINE = "\r\033[K";

    private static boolean barShown;
    private static boolean inJobsLine;
    private static boolean inPieces;

    private Console() {}

    /** For a command whose answer is long, or whose failure to write it matters. Unbuffered. */
    static OutputStream stdout() {
        return OUT;
    }

    /** A reader that has gone away, such as {@code head}, must not cost a run its jobs: failures are ignored. */
    static synchronized void out(String raw) {
        eraseBar();
        write(OUT, Raw.bytes(raw));
    }

    static synchronized void err(String raw) {
        err(Raw.bytes(inJobsLine ? "\n" + raw : raw));
    }

    /** A job's or an agent's stderr, as it came. */
    static synchronized void err(byte[] bytes) {
        if (bytes.length > 0) {
            eraseBar();
            write(ERR, inPieces ? RelayedLines.inPieces(bytes) : bytes);
            inJobsLine = bytes[bytes.length - 1] != '\n';
        }
    }

    /** For an agent whose launcher would mix its long lines with those of other hosts. */
    static synchronized void sendLongLinesInPieces() {
        inPieces = true;
    }

    /** One line of the farm's own on stderr. */
    static void say(String raw) {
        err("scheduler: " + raw + "\n");
    }

    static void warn(String raw) {
        say("warning: " + raw);
    }

    static synchronized void bar(String raw) {
        if (!inJobsLine) {
            write(ERR, Raw.bytes("\r" + raw + "\033[K"));
            barShown = true;
        }
    }

    private static void eraseBar() {
        if (barShown) {
            barShown = false;
            write(ERR, Raw.bytes(ERASE_LINE));
        }
    }

    private static void write(OutputStream stream, byte[] bytes) {
        try {
            stream.write(bytes);
        } catch (IOException closed) {
            // See out().
        }
    }
}
