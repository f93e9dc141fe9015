package taskfarm.journal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A view of the record that a {@link RecordScanner} has just found, valid until the next. An absent field reads as
 * zero, empty or null, and a malformed one throws {@link IllegalArgumentException}.
 */
public final class Fields {
    private static final int RECENT = 256;

    /** 200 years, and the year 9999: within these no reader's arithmetic overflows. */
    private static final long MOST_MICROS = 200 * 365 * 86_400_000_000L;

    private static final long MOST_EPOCH_MILLIS = 253_402_300_799_999L;

    /** Hosts, directories and reasons repeat; sharing them keeps a million replayed jobs small. */
    private final @Nullable String[] recent = new String[RECENT];

    private byte[] bytes = new byte[0];
    private String type = "";
    private int count;
    private int[] keyHashes = new int[32];
    private int[] starts = new int[32];
    private int[] ends = new int[32];
    /** A one-word Bloom filter of the record's keys, because most fields that are asked for are absent. */
    private long present;

    void parse(byte[] record, int from, int to) {
        bytes = record;
        count = 0;
        present = 0;
        int at = nextTab(from, to);
        type = decode(from, at);
        while (at < to) {
            int hash = 0;
            for (at++; at < to && record[at] != '=' && record[at] != '\t'; at++) {
                hash = 31 * hash + record[at];
            }
            int start = at < to && record[at] == '=' ? at + 1 : at;
            at = nextTab(start, to);
            add(hash, start, at);
        }
    }

    public String type() {
        return type;
    }

    public boolean has(String key) {
        return find(key, 0) >= 0;
    }

    public String text(String key) {
        int field = find(key, 0);
        return field < 0 ? "" : decode(starts[field], ends[field]);
    }

    public List<String> texts(String key) {
        int field = find(key, 0);
        if (field < 0) {
            return List.of();
        }
        List<String> values = new ArrayList<>();
        for (; field >= 0; field = find(key, field + 1)) {
            values.add(decode(starts[field], ends[field]));
        }
        return List.copyOf(values);
    }

    public long number(String key) {
        int field = find(key, 0);
        if (field < 0) {
            return 0;
        }
        long value = 0;
        for (int at = starts[field]; at < ends[field]; at++) {
            int digit = bytes[at] - '0';
            if (digit < 0 || digit > 9 || at - starts[field] > 17) {
                return Long.parseLong(text(key));
            }
            value = 10 * value + digit;
        }
        return value;
    }

    /** The constant that the field names. */
    public <E extends Enum<E>> E constant(String key, Class<E> type) {
        String name = text(key);
        try {
            return Enum.valueOf(type, name);
        } catch (IllegalArgumentException unknown) {
            throw new IllegalArgumentException("unknown " + key + " " + name, unknown);
        }
    }

    /** A number that is not negative. */
    public long amount(String key) {
        return within(key, 0, Long.MAX_VALUE);
    }

    /** A number from 0 to {@code most}. */
    public int count(String key, int most) {
        return (int) within(key, 0, most);
    }

    public int count(String key) {
        return count(key, Integer.MAX_VALUE);
    }

    public @Nullable Duration duration(String key) {
        if (!has(key)) {
            return null;
        }
        long micros = within(key, -MOST_MICROS, MOST_MICROS);
        return Duration.ofSeconds(micros / 1_000_000, micros % 1_000_000 * 1000);
    }

    public Instant instant(String key) {
        return Instant.ofEpochMilli(within(key, 0, MOST_EPOCH_MILLIS));
    }

    private long within(String key, long least, long most) {
        long value = number(key);
        if (value < least || value > most) {
            throw new IllegalArgumentException(key + " is out of range");
        }
        return value;
    }

    private int find(String key, int from) {
        int hash = key.hashCode();
        if ((present & 1L << hash) != 0) {
            for (int field = from; field < count; field++) {
                if (keyHashes[field] == hash && isKeyOf(key, field)) {
                    return field;
                }
            }
        }
        return -1;
    }

    private boolean isKeyOf(String key, int field) {
        int from = starts[field] - 1 - key.length();
        return from > 0 && bytes[from - 1] == '\t' && matches(key, from);
    }

    private boolean matches(String text, int from) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) != (bytes[from + i] & 0xff)) {
                return false;
            }
        }
        return true;
    }

    private int nextTab(int from, int to) {
        int at = from;
        while (at < to && bytes[at] != '\t') {
            at++;
        }
        return at;
    }

    private void add(int hash, int start, int end) {
        if (count == starts.length) {
            keyHashes = Arrays.copyOf(keyHashes, 2 * count);
            starts = Arrays.copyOf(starts, 2 * count);
            ends = Arrays.copyOf(ends, 2 * count);
        }
        present |= 1L << hash;
        keyHashes[count] = hash;
        starts[count] = start;
        ends[count++] = end;
    }

    private String decode(int from, int to) {
        int hash = 0;
        for (int at = from; at < to; at++) {
            if (bytes[at] == '\\') {
                return unescape(from, to);
            }
            hash = 31 * hash + bytes[at];
        }
        String text = recent[hash & (RECENT - 1)];
        if (text == null || text.length() != to - from || !matches(text, from)) {
            text = new String(bytes, from, to - from, ISO_8859_1);
            recent[hash & (RECENT - 1)] = text;
        }
        return text;
    }

    private String unescape(int from, int to) {
        StringBuilder text = new StringBuilder(to - from);
        int at = from;
        while (at < to) {
            char c = (char) (bytes[at++] & 0xff);
            if (c == '\\') {
                int escape = at < to ? RecordWriter.ESCAPES.indexOf(bytes[at++]) : -1;
                if (escape < 0) {
                    throw new IllegalArgumentException("unknown escape");
                }
                c = RecordWriter.ESCAPED.charAt(escape);
            }
            text.append(c);
        }
        return text.toString();
    }
}
