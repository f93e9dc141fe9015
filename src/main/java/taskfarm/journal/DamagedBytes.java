package taskfarm.journal;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32;
import taskfarm.os.Raw;

/**
 * The damaged bytes between two intact records. If one changed byte explains the damage, the records are restored from
 * their checksums. Otherwise it tells whether a {@code revoked} record may have been among them.
 */
final class DamagedBytes {
    /** In a longer stretch, other damage would too often look like one changed byte by chance. */
    private static final int MOST_KEPT = 16 * 1024;

    private static final String REVOKED = "revoked";
    private static final int SHORTEST_REVOKED = "01234567 revoked\tjob=1\tid=1".length();
    private static final int BODY = RecordWriter.CHECKSUM_DIGITS + 1;
    private static final int CRC32_POLYNOMIAL = 0xedb88320;

    private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
    private long length;

    void add(byte[] bytes, int from, int to) {
        kept.write(bytes, from, Math.min(to - from, MOST_KEPT - kept.size()));
        length += to - from;
    }

    /** Whether the word {@code revoked} is visible, even if the bytes end partway through it. */
    boolean showsRevoked() {
        String text = Raw.of(kept.toByteArray());
        return text.contains(REVOKED) || (text.length() > BODY + 2 && REVOKED.startsWith(text.substring(BODY)));
    }

    /** False where the bytes are too few for that record, or are just the start of a last write that was cut off. */
    boolean mayHideRevoked() {
        String text = Raw.of(kept.toByteArray());
        boolean isTorn = length == text.length() && text.matches("[0-9a-f]{8} [a-z]+\t[^\n]*");
        return length >= SHORTEST_REVOKED && !isTorn;
    }

    /** Whether the bytes are the start of one record, as a full disk leaves them. Nothing was done on the strength of that record. */
    boolean isTornEnd() {
        return length == kept.size()
                && Raw.of(kept.toByteArray()).matches("[0-9a-f]{1,8}|[0-9a-f]{8} [a-z]*(\t[^\n]*)?");
    }

    /** The lines as they were written, where one changed byte explains all of it. */
    Optional<List<byte[]>> restored() {
        byte[] bytes = kept.toByteArray();
        if (length > bytes.length || bytes.length <= BODY) {
            return Optional.empty();
        }
        int end = bytes[bytes.length - 1] == '\n' ? bytes.length - 1 : bytes.length;
        byte[] line = Arrays.copyOf(bytes, end);
        return aroundChangedNewline(line).or(() -> withByteRestored(line).map(List::of));
    }

    private static Optional<List<byte[]>> aroundChangedNewline(byte[] line) {
        for (int at = 0; at < line.length; at++) {
            boolean isLast = at == line.length - 1;
            if (isLast || (at + BODY < line.length && line[at + BODY] == ' ')) {
                List<byte[]> parts = new ArrayList<>();
                // A part that is too short for a {@code revoked} record is not checked, as it may be the segment's
                // heading.
                if (at >= SHORTEST_REVOKED || isLast) {
                    parts.add(Arrays.copyOf(line, at));
                }
                if (!isLast) {
                    parts.add(Arrays.copyOfRange(line, at + 1, line.length));
                }
                if (parts.stream().allMatch(part -> wrongDigits(part) == 0)) {
                    return Optional.of(parts);
                }
            }
        }
        return Optional.empty();
    }

    private static Optional<byte[]> withByteRestored(byte[] line) {
        if (wrongDigits(line) <= 1) {
            System.arraycopy(checksumDigits(line), 0, line, 0, RecordWriter.CHECKSUM_DIGITS);
            line[BODY - 1] = ' ';
        } else if (!restoreInBody(line)) {
            return Optional.empty();
        }
        return Raw.of(line).contains("\n") ? Optional.empty() : Optional.of(line);
    }

    /**
     * Finds and repairs one changed byte. A CRC is linear, so when the XOR of the stated and the actual checksum is run
     * backwards through the line, it shrinks to the flipped bits on reaching that byte.
     */
    private static boolean restoreInBody(byte[] line) {
        String stated = Raw.of(Arrays.copyOf(line, RecordWriter.CHECKSUM_DIGITS));
        if (!stated.chars().allMatch(HexFormat::isHexDigit)) {
            return false;
        }
        int difference = HexFormat.fromHexDigits(stated) ^ checksum(line);
        for (int at = line.length - 1; at >= BODY; at--) {
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                difference = difference < 0 ? (difference ^ CRC32_POLYNOMIAL) << 1 | 1 : difference << 1;
            }
            if (difference >>> Byte.SIZE == 0) {
                line[at] ^= (byte) difference;
                return true;
            }
        }
        return false;
    }

    private static int wrongDigits(byte[] line) {
        if (line.length <= BODY) {
            return RecordWriter.CHECKSUM_DIGITS;
        }
        byte[] right = checksumDigits(line);
        int wrong = 0;
        for (int at = 0; at < right.length; at++) {
            wrong += line[at] == right[at] ? 0 : 1;
        }
        return wrong;
    }

    private static byte[] checksumDigits(byte[] line) {
        return Raw.bytes(HexFormat.of().toHexDigits(checksum(line)));
    }

    private static int checksum(byte[] line) {
        CRC32 checksum = new CRC32();
        checksum.update(line, BODY, line.length - BODY);
        return (int) checksum.getValue();
    }
}
