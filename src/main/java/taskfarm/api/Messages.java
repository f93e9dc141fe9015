package taskfarm.api;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Units;

/** Sends a farm's warnings and its calls' output to the caller's receiver, or else to the logger. */
final class Messages {
    private static final int MOST_OUTPUT = 1 << 20;

    private final Output output;
    private final @Nullable Consumer<String> receiver;
    private boolean warnedOfOverhead;

    Messages(Output output, @Nullable Consumer<String> receiver) {
        this.output = output;
        this.receiver = receiver;
    }

    void warn(String text) {
        send(System.Logger.Level.WARNING, receiver == null ? text : "warning: " + text);
    }

    /** Shows a call's part of its stack's output, if that is wanted. */
    void show(int index, boolean failed, Path file, long from, long to) throws IOException {
        if (to > from && (output == Output.ALWAYS || (failed && output == Output.ON_ERROR))) {
            String heading = to - from > MOST_OUTPUT ? "last MiB of the output of call " : "output of call ";
            send(System.Logger.Level.INFO, heading + index + ":\n" + text(file, Math.max(from, to - MOST_OUTPUT), to));
        }
    }

    synchronized void warnOfOverhead(Duration overhead, Duration work) {
        if (overhead.compareTo(work) > 0 && !warnedOfOverhead) {
            warnedOfOverhead = true;
            warn("the overhead (" + Units.duration(overhead) + ") exceeded the calls' work (" + Units.duration(work)
                    + "); map more calls at a time, or stack more of them with time() or stack()");
        }
    }

    static String text(Path file, long from, long to) throws IOException {
        try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
            long skipped = in.skip(from);
            byte[] bytes = in.readNBytes(skipped < from ? 0 : (int) (to - from));
            return new String(bytes, StandardCharsets.UTF_8).stripTrailing();
        } catch (NoSuchFileException none) {
            return "";
        }
    }

    private synchronized void send(System.Logger.Level level, String text) {
        if (receiver == null) {
            logger().log(level, text);
            return;
        }
        try {
            receiver.accept(text);
        } catch (RuntimeException e) {
            // A receiver that throws must not cost the calls their results.
            logger().log(System.Logger.Level.WARNING, "the receiver of messages failed on: " + text, e);
        }
    }

    private static System.Logger logger() {
        return System.getLogger(Messages.class.getPackageName());
    }
}
