package taskfarm.journal;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Builds records: lines of the form {@code CRC32 type<TAB>key=value...}. Values are raw, with backslash, tab, CR, LF
 * and NUL escaped. A zero, empty or null value is left out, and a list repeats its key.
 *
 * <p>Lines, rather than length prefixes, let a reader pick up again after damage, and let people use grep. Named
 * fields let an older reader skip what it doesn't know.
 */
public final class RecordWriter {
    static final int CHECKSUM_DIGITS = 8;
    static final String ESCAPED = "\\\t\r\n\0";
    static final String ESCAPES = "\\trn0";
    private static final int LONGEST_NUMBER = 20;

    private final CRC32 checksum = new CRC32();
    private byte[] bytes = new byte[1024];
    private int size;
    private int start;

    public RecordWriter begin(String type) {
        reserve(CHECKSUM_DIGITS + 1 + type.length());
        start = size;
        size += CHECKSUM_DIGITS;
        bytes[size++] = ' ';
        plain(type);
        return this;
    }

    public RecordWriter put(String key, String value) {
        return value.isEmpty() ? this : text(key, value);
    }

    public RecordWriter put(String key, long value) {
        return value == 0 ? this : number(key, value);
    }

    public RecordWriter put(String key, boolean value) {
        return value ? number(key, 1) : this;
    }

    /** In microseconds. */
    public RecordWriter put(String key, @Nullable Duration value) {
        return value == null ? this : number(key, value.toSeconds() * 1_000_000 + value.toNanosPart() / 1000);
    }

    /** In milliseconds since the epoch. */
    public RecordWriter put(String key, @Nullable Instant value) {
        return value == null ? this : number(key, value.toEpochMilli());
    }

    /** For a number whose zero differs from its absence. */
    public RecordWriter putKnown(String key, @Nullable Number value) {
        return value == null ? this : number(key, value.longValue());
    }

    public RecordWriter putAll(String key, Collection<?> values) {
        if (!values.isEmpty()) {
            for (Object value : values) {
                text(key, value.toString());
            }
        }
        return this;
    }

    public void end() {
        int body = start + CHECKSUM_DIGITS + 1;
        checksum.reset();
        checksum.update(bytes, body, size - body);
        long sum = checksum.getValue();
        for (int i = CHECKSUM_DIGITS - 1; i >= 0; i--, sum >>>= 4) {
            bytes[start + i] = (byte) Character.forDigit((int) (sum & 0xf), 16);
        }
        reserve(1);
        bytes[size++] = '\n';
    }

    public int size() {
        return size;
    }

    /** Hands over what was written, and starts again. */
    public byte[] take() {
        byte[] written = Arrays.copyOf(bytes, size);
        size = 0;
        return written;
    }

    private RecordWriter text(String key, String value) {
        key(key, 2 * value.length());
        int from = size;
        plain(value);
        for (int at = from; at < size; at++) {
            if (bytes[at] == '\\' || (bytes[at] & 0xff) <= '\r') {
                size = from;
                return escaped(value);
            }
        }
        return this;
    }

    private RecordWriter escaped(String value) {
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            int escape = c == '\\' || c <= '\r' ? ESCAPED.indexOf(c) : -1;
            if (escape >= 0) {
                bytes[size++] = '\\';
                c = ESCAPES.charAt(escape);
            }
            bytes[size++] = c > 0xff ? (byte) '?' : (byte) c;
        }
        return this;
    }

    private RecordWriter number(String key, long value) {
        key(key, LONGEST_NUMBER);
        plain(Long.toString(value));
        return this;
    }

    private void key(String key, int valueRoom) {
        reserve(key.length() + 2 + valueRoom);
        bytes[size++] = '\t';
        plain(key);
        bytes[size++] = '=';
    }

    @SuppressWarnings("deprecation") // The one copy without an allocation, and exact for raw text.
    private void plain(String raw) {
        raw.getBytes(0, raw.length(), bytes, size);
        size += raw.length();
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, 2 * bytes.length));
        }
    }
}
