package taskfarm.process;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Raw;

/** The last lines of a failed job's output. */
final class OutputTail {
    static final int BYTES = 2048;
    private static final int LINES = 10;

    private OutputTail() {}

    /** {@code end} is the last {@link #BYTES} of a stream, or all of a shorter one. */
    static String of(byte[] end) {
        List<String> lines = Raw.of(end).stripTrailing().lines().toList();
        int cutLines = end.length == BYTES && lines.size() > 1 ? 1 : 0;
        return String.join("\n", lines.subList(Math.max(cutLines, lines.size() - LINES), lines.size()));
    }

    static String ofFile(@Nullable String name) {
        if (name == null || !Files.isRegularFile(Raw.path(name))) {
            return "";
        }
        Path file = Raw.path(name);
        try (InputStream in = Files.newInputStream(file)) {
            in.skipNBytes(Math.max(0, Files.size(file) - BYTES));
            return of(in.readNBytes(BYTES));
        } catch (IOException unreadable) {
            return "";
        }
    }
}
