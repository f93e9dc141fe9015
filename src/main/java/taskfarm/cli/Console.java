package taskfarm.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.RelayedLines;
import taskfarm.os.ProcFiles;
import taskfarm.os.Raw;
import taskfarm.os.StderrSink;
import taskfarm.os.Terminal;
import taskfarm.protocol.NoticeRecords;

/**
 * Stdout and stderr, for raw text. Each write is whole, and none lands in the middle of the progress bar.
 *
 * <p>A process that runs jobs calls {@link #stopWaitingForReaders}. From then on no call here waits, so that timeouts,
 * the walltime and signals work while the output goes unread.
 */
final class Console {
    static final Terminal TERMINAL = new OwnTerminal();
    static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

    private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);
    private static final OutputStream ERR = new FileOutputStream(FileDescriptor.err);
    private static final String ERASE_LINE = "\r\033[K";
    private static final long FULL = 1 << 20;
    private static final long OVERFULL = 4 << 20;
    private static final Duration SHORTEST_PAUSE = Duration.ofNanos(100_000);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(100);

    private static volatile @Nullable Printer outPrinter;
    private static volatile @Nullable Printer errPrinter;
    private static boolean barShown;
    private static boolean inJobsLine;
    private static boolean inPieces;
    private static boolean asRecords;

    private Console() {}

    static synchronized void stopWaitingForReaders() {
        if (outPrinter == null) {
            Printer first = startPrinter();
            // Where both go to one place, one queue keeps their order.
            errPrinter = ProcFiles.target(1).equals(ProcFiles.target(2)) ? first : startPrinter();
            outPrinter = first;
        }
    }

    /** For an agent whose launcher would mix its long lines with those of other hosts. */
    static synchronized void sendLongLinesInPieces() {
        inPieces = true;
    }

    /** For a command that a program has started: all that the farm itself says becomes {@link NoticeRecords}. */
    static synchronized void speakInRecords() {
        asRecords = true;
    }

    /** For a command whose answer is long, or whose failure to write it matters. It is unbuffered. */
    static OutputStream stdout() {
        awaitReaders(FOREVER);
        return OUT;
    }

    /** Whether so much is unread that no more jobs should start. */
    static boolean isOverfull() {
        return backlog(outPrinter) > OVERFULL || backlog(errPrinter) > OVERFULL;
    }

    /** Waits no longer than the limit until all has been written, and returns whether it has. */
    static boolean awaitReaders(Duration limit) {
        Printer out = outPrinter;
        Printer err = errPrinter;
        if (out == null || err == null) {
            return true;
        }
        out.hurry();
        err.hurry();
        long start = System.nanoTime();
        for (long pause = SHORTEST_PAUSE.toNanos();
                out.backlog() + err.backlog() > 0 && System.nanoTime() - start < limit.toNanos();
                pause = Math.min(2 * pause, LONGEST_PAUSE.toNanos())) {
            LockSupport.parkNanos(pause);
        }
        return out.backlog() + err.backlog() == 0;
    }

    static synchronized void out(String raw) {
        eraseBar();
        write(outPrinter, OUT, asRecords ? NoticeRecords.of(NoticeRecords.Kind.ANSWER, raw) : Raw.bytes(raw));
    }

    /** Lines of the farm's own on stderr, without its name before them. The last gets its newline here. */
    static void err(String raw) {
        tell(NoticeRecords.Kind.NOTE, "", raw);
    }

    /** One line of the farm's own on stderr. */
    static void say(String raw) {
        tell(NoticeRecords.Kind.NOTE, "scheduler: ", raw);
    }

    static void warn(String raw) {
        tell(NoticeRecords.Kind.WARNING, "scheduler: warning: ", raw);
    }

    /** The mistake or failure with which the command ends. */
    static void fail(String raw) {
        tell(NoticeRecords.Kind.ERROR, "scheduler: ", raw);
    }

    /** A job's or an agent's stderr, as it came. */
    static synchronized void relay(byte[] bytes) {
        if (bytes.length > 0) {
            eraseBar();
            write(errPrinter, ERR, inPieces ? RelayedLines.inPieces(bytes) : bytes);
            inJobsLine = bytes[bytes.length - 1] != '\n';
        }
    }

    static synchronized void bar(String raw) {
        if (!inJobsLine && backlog(errPrinter) < FULL) {
            write(errPrinter, ERR, Raw.bytes("\r" + raw + "\033[K"));
            barShown = true;
        }
    }

    private static synchronized void tell(NoticeRecords.Kind kind, String prefix, String raw) {
        if (asRecords) {
            write(outPrinter, OUT, NoticeRecords.of(kind, raw));
        } else {
            relay(Raw.bytes((inJobsLine ? "\n" : "") + prefix + raw + "\n"));
        }
    }

    private static void eraseBar() {
        if (barShown) {
            barShown = false;
            write(errPrinter, ERR, Raw.bytes(ERASE_LINE));
        }
    }

    private static void write(@Nullable Printer printer, OutputStream stream, byte[] bytes) {
        if (printer == null) {
            Printer.write(stream, bytes);
        } else {
            printer.add(stream, bytes);
        }
    }

    private static long backlog(@Nullable Printer printer) {
        return printer == null ? 0 : printer.backlog();
    }

    private static Printer startPrinter() {
        Printer printer = new Printer();
        printer.start();
        return printer;
    }

    private static final class OwnTerminal implements Terminal, StderrSink {
        @Override
        public void note(String text) {
            say(text);
        }

        @Override
        public void warn(String text) {
            Console.warn(text);
        }

        @Override
        public StderrSink stderr() {
            return this;
        }

        @Override
        public void write(byte[] bytes) {
            relay(bytes);
        }

        @Override
        public boolean isFull() {
            return backlog(errPrinter) > FULL;
        }

        @Override
        public boolean isOverfull() {
            return backlog(errPrinter) > OVERFULL;
        }
    }
}
