package taskfarm.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Raw;

/**
 * Part of a run's state as bytes, for a snapshot. Saving and loading are one walk over the fields: each method writes
 * the value that it is given and returns it, or ignores it and returns the one that it reads. So a class lists its
 * fields once, and the two directions can't disagree. Only the build that made an image may load it.
 */
public final class Image {
    private final Values values;
    private final boolean loads;

    /** Loaded texts that repeat, such as the names of hosts, which a million jobs must not each keep a copy of. */
    private final Map<String, String> shared = new HashMap<>();

    private byte[] bytes;
    private int at;

    /** Turns the immutable values of {@code taskfarm.job} into raw text and back. */
    public interface Values {
        String write(Object value);

        <T> T read(Class<T> type, String text);
    }

    /** An empty image to save into. */
    Image(Values values) {
        this.values = values;
        this.loads = false;
        this.bytes = new byte[1 << 16];
    }

    /** An image to load from. */
    Image(Values values, byte[] saved) {
        this.values = values;
        this.loads = true;
        this.bytes = saved;
    }

    boolean loads() {
        return loads;
    }

    byte[] saved() {
        return Arrays.copyOf(bytes, at);
    }

    /** Small numbers of either sign take few bytes. */
    long of(long number) {
        if (loads) {
            long folded = 0;
            for (int shift = 0; ; shift += 7) {
                byte next = bytes[at++];
                folded |= (long) (next & 0x7f) << shift;
                if (next >= 0) {
                    return (folded >>> 1) ^ -(folded & 1);
                }
            }
        }
        reserve(10);
        long folded = (number << 1) ^ (number >> 63);
        for (; (folded & ~0x7fL) != 0; folded >>>= 7) {
            bytes[at++] = (byte) (folded | 0x80);
        }
        bytes[at++] = (byte) folded;
        return number;
    }

    int of(int number) {
        return (int) of((long) number);
    }

    boolean of(boolean flag) {
        return of(flag ? 1 : 0) != 0;
    }

    double of(double number) {
        return Double.longBitsToDouble(of(Double.doubleToRawLongBits(number)));
    }

    long[] of(long[] numbers) {
        int length = of(numbers.length);
        long[] result = length == numbers.length ? numbers : new long[length];
        for (int i = 0; i < length; i++) {
            result[i] = of(result[i]);
        }
        return result;
    }

    String of(String raw) {
        int length = of(raw.length());
        if (loads) {
            at += length;
            return new String(bytes, at - length, length, ISO_8859_1);
        }
        reserve(length);
        System.arraycopy(Raw.bytes(raw), 0, bytes, at, length);
        at += length;
        return raw;
    }

    /** For a text that is often that of the job before. */
    String like(String before, String raw) {
        return of(loads || raw.equals(before)) ? before : of(raw);
    }

    /** The same for one that has few values. */
    String amongFew(String before, String raw) {
        if (of(loads || raw.equals(before))) {
            return before;
        }
        String text = of(raw);
        return loads ? Objects.requireNonNullElse(shared.putIfAbsent(text, text), text) : text;
    }

    List<String> like(List<String> before, List<String> texts) {
        int size = of(texts.size());
        if (size == 0) {
            return List.of();
        }
        String[] result = new String[size];
        for (int i = 0; i < size; i++) {
            result[i] = like(i < before.size() ? before.get(i) : "", loads ? "" : texts.get(i));
        }
        return loads ? List.of(result) : texts;
    }

    /** For one of a list of constants, which may hold null. */
    @SuppressWarnings("ReferenceEquality")
    <T> @Nullable T among(List<? extends @Nullable T> constants, @Nullable T constant) {
        int index = 0;
        while (!loads && constants.get(index) != constant) {
            index++;
        }
        return constants.get(of(index));
    }

    <T> @Nullable T optional(Class<T> type, @Nullable T value) {
        return of(value != null) ? of(type, value) : null;
    }

    /** The value is null when it is to be loaded. */
    <T> T of(Class<T> type, @Nullable T value) {
        if (value == null || loads) {
            return values.read(type, of(""));
        }
        of(values.write(value));
        return value;
    }

    /** Fills an empty collection when it loads, and gives {@code element} null then. */
    <T> void ofEach(Collection<T> elements, Function<@Nullable T, T> element) {
        int size = of(elements.size());
        Iterator<T> saved = elements.iterator();
        for (int i = 0; i < size; i++) {
            T next = element.apply(loads ? null : saved.next());
            if (loads) {
                elements.add(next);
            }
        }
    }

    /** The keys of a map. The caller then walks over their values, and makes those that are missing. */
    List<String> names(Set<String> keys) {
        return like(List.of(), List.copyOf(keys));
    }

    long[] numbers(Set<? extends Number> keys) {
        long[] numbers = new long[keys.size()];
        int i = 0;
        for (Number key : keys) {
            numbers[i++] = key.longValue();
        }
        return of(numbers);
    }

    private void reserve(int more) {
        if (at + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * (at + more));
        }
    }
}
