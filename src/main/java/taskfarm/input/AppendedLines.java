package taskfarm.input;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The whole lines that a file has gained since a bookmark, unchecked; see {@link Lines#checked}.
 *
 * @param hasHoles whether they hold NULs, which is how NFS shows bytes that are still on their way
 * @param isCut whether more is left to read, beyond the limit for one call
 */
public record AppendedLines(List<String> lines, ReadPosition end, boolean hasHoles, boolean isCut) {
    private static final int MOST_AT_ONCE = 1 << 20;

    /** Returns empty where the part already read was edited, since the bookmark may then point into a line. */
    public static Optional<AppendedLines> of(FileChannel file, ReadPosition since) throws IOException {
        int old = since.tailLength();
        long waiting = file.size() - since.bytes();
        byte[] bytes = read(file, since.bytes() - old, old + (int) Math.min(Math.max(0, waiting), MOST_AT_ONCE));
        if (!since.tailStarts(bytes)) {
            return Optional.empty();
        }
        // A last line without its newline has been counted, and was taken for whole.
        boolean inOldLine = old > 0 && !isLineEnd(bytes[old - 1]);
        if (inOldLine && bytes.length > old && !isLineEnd(bytes[old])) {
            return Optional.empty();
        }
        AppendedLines growth = split(bytes, since, inOldLine, waiting > MOST_AT_ONCE);
        return growth.isCut && growth.end.bytes() == since.bytes() ? Optional.empty() : Optional.of(growth);
    }

    public static boolean isLineEnd(byte b) {
        return b == '\n' || b == '\r';
    }

    private static AppendedLines split(byte[] bytes, ReadPosition since, boolean inOldLine, boolean isCut) {
        int old = since.tailLength();
        List<String> lines = new ArrayList<>();
        boolean hasHoles = false;
        int start = old;
        for (int at = old; at < bytes.length; at++) {
            hasHoles |= bytes[at] == 0;
            if (isLineEnd(bytes[at])) {
                boolean counted = (at == old && inOldLine) || (bytes[at] == '\n' && at > 0 && bytes[at - 1] == '\r');
                if (!counted) {
                    lines.add(new String(bytes, start, at - start, StandardCharsets.ISO_8859_1));
                }
                start = at + 1;
            }
        }
        return new AppendedLines(lines, since.after(bytes, old, start, since.lines() + lines.size()), hasHoles, isCut);
    }

    static byte[] read(FileChannel file, long from, int most) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(most);
        int size = 0;
        while (buffer.hasRemaining() && size >= 0) {
            size = file.read(buffer, from + buffer.position());
        }
        return Arrays.copyOf(buffer.array(), buffer.position());
    }
}
