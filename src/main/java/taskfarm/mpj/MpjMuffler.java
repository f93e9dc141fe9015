package taskfarm.mpj;

import java.io.PrintStream;
import org.jspecify.annotations.Nullable;

/**
 * A standard stream without the lines that MPJ Express prints: a stack trace for the configuration file that it doesn't
 * need, and a word for each four bytes that it can't parse. What other threads print passes through.
 */
final class MpjMuffler extends PrintStream {
    private static final ThreadLocal<Boolean> MUFFLED = new InheritableThreadLocal<>();

    private final PrintStream stream;

    private MpjMuffler(PrintStream stream) {
        super(stream, true);
        this.stream = stream;
    }

    /** Drops the lines that this thread prints from now on, and those of the threads that it starts. */
    static synchronized void muffleThisThread() {
        MUFFLED.set(true);
        if (!(System.out instanceof MpjMuffler)) {
            System.setOut(new MpjMuffler(System.out));
        }
        if (!(System.err instanceof MpjMuffler)) {
            System.setErr(new MpjMuffler(System.err));
        }
    }

    @Override
    public void println(@Nullable String line) {
        if (MUFFLED.get() == null) {
            stream.println(line);
        }
    }

    @Override
    public void println(@Nullable Object line) {
        println(String.valueOf(line));
    }

    /** In the stream's own charset, which Java 17 doesn't tell. */
    @Override
    public void print(@Nullable String text) {
        stream.print(text);
    }
}
