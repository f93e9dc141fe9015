package taskfarm.journal;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Raw;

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
    private static final byte[] HEX_DIGITS = Raw.bytes("0123456789abcdef");
    private static final int MOST_DIGITS = 19;
    private static final byte[] DIGIT_PAIRS = digitPairs();

    private final CRC32 checksum = new CRC32();
    private byte[] bytes = new byte[1024];
    private int size;
    private int start;

    public RecordWriter begin(String type) {
        reserve(CHECKSUM_DIGITS + 1 + type.length());
        start = size;
        size += CHECKSUM_DIGITS;
        name(' ', type);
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
            bytes[start + i] = HEX_DIGITS[(int) (sum & 0xf)];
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
        byte[] out = bytes;
        int at = size;
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            int escape = c == '\\' || c <= '\r' ? ESCAPED.indexOf(c) : -1;
            if (escape >= 0) {
                out[at++] = '\\';
                c = ESCAPES.charAt(escape);
            }
            out[at++] = c > 0xff ? (byte) '?' : (byte) c;
        }
        size = at;
        return this;
    }

    /** By hand: through {@code Long.toString}, the numbers took a quarter of a busy master's time. */
    private RecordWriter number(String key, long value) {
        if (value < 0) {
            return text(key, Long.toString(value));
        }
        key(key, MOST_DIGITS);
        int digits = 1;
        for (long bound = 10; digits < MOST_DIGITS && value >= bound; bound *= 10) {
            digits++;
        }
        byte[] out = bytes;
        size += digits;
        int at = size;
        long rest = value;
        for (; rest >= 10; at -= 2) {
            long hundreds = rest / 100;
            int pair = 2 * (int) (rest - 100 * hundreds);
            out[at - 2] = DIGIT_PAIRS[pair];
            out[at - 1] = DIGIT_PAIRS[pair + 1];
            rest = hundreds;
        }
        if (digits % 2 == 1) {
            out[at - 1] = (byte) ('0' + rest);
        }
        return this;
    }

    private static byte[] digitPairs() {
        byte[] pairs = new byte[200];
        for (int i = 0; i < 100; i++) {
            pairs[2 * i] = (byte) ('0' + i / 10);
            pairs[2 * i + 1] = (byte) ('0' + i % 10);
        }
        return pairs;
    }

    private void key(String key, int valueRoom) {
        reserve(key.length() + 2 + valueRoom);
        name('\t', key);
        bytes[size++] = '=';
    }

    @SuppressWarnings("deprecation") // Names are ASCII, and this copies them in one piece.
    private void name(char separator, String name) {
        bytes[size] = (byte) separator;
        name.getBytes(0, name.length(), bytes, size + 1);
        size += 1 + name.length();
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, 2 * bytes.length));
        }
    }
}
