package taskfarm.job;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A set of line numbers or serials, written as in {@code 4,7-9}. */
public final class Ranges {
    /** Keeps a journal record far below its limit, however scattered the numbers are. */
    private static final int MOST_IN_A_PART = 10_000;

    /** The first and last number of each range. They rise, and no two ranges touch. */
    private final int[] bounds;

    private Ranges(int[] bounds) {
        this.bounds = bounds;
    }

    public static Ranges of(BitSet numbers) {
        IntStream.Builder bounds = IntStream.builder();
        for (int first = numbers.nextSetBit(0); first >= 0; ) {
            int end = numbers.nextClearBit(first);
            bounds.add(first).add(end - 1);
            first = numbers.nextSetBit(end);
        }
        return new Ranges(bounds.build().toArray());
    }

    public static Ranges of(int number) {
        return new Ranges(new int[] {number, number});
    }

    /**
     * Reads numbers and ranges in any order, between commas or blanks. A range such as {@code 7-} has no end.
     *
     * @throws IllegalArgumentException with the cause as its message
     */
    public static Ranges parse(String text) {
        TreeMap<Integer, Integer> lastByFirst = new TreeMap<>();
        for (StringTokenizer words = new StringTokenizer(text, ", \t\r\n"); words.hasMoreTokens(); ) {
            String word = words.nextToken();
            int dash = word.indexOf('-');
            int first = number(dash < 0 ? word : word.substring(0, dash), word);
            int last = dash == word.length() - 1 ? Integer.MAX_VALUE : number(word.substring(dash + 1), word);
            if (last < first) {
                throw new IllegalArgumentException("`" + word + "` runs backwards");
            }
            lastByFirst.merge(first, last, Math::max);
        }
        if (lastByFirst.isEmpty()) {
            throw new IllegalArgumentException("no number is given");
        }
        int[] bounds = new int[2 * lastByFirst.size()];
        int size = 0;
        for (Map.Entry<Integer, Integer> range : lastByFirst.entrySet()) {
            if (size == 0 || range.getKey() - 1 > bounds[size - 1]) {
                bounds[size] = range.getKey();
                size += 2;
            }
            bounds[size - 1] = Math.max(bounds[size - 1], range.getValue());
        }
        return new Ranges(Arrays.copyOf(bounds, size));
    }

    public boolean contains(int number) {
        int at = Arrays.binarySearch(bounds, number);
        return at >= 0 || (-at - 1) % 2 == 1;
    }

    /** Visits the numbers up to {@code most}, in rising order. */
    public void forEachUpTo(int most, IntConsumer action) {
        for (int i = 0; i < bounds.length; i += 2) {
            for (int number = bounds[i]; number <= Math.min(most, bounds[i + 1]); number++) {
                action.accept(number);
            }
        }
    }

    /** The same numbers, in parts that each fit into a journal record. An empty set has no parts. */
    public List<Ranges> inParts() {
        return inParts(MOST_IN_A_PART);
    }

    public List<Ranges> inParts(int mostRanges) {
        List<Ranges> parts = new ArrayList<>();
        for (int from = 0; from < bounds.length; from += 2 * mostRanges) {
            parts.add(new Ranges(Arrays.copyOfRange(bounds, from, Math.min(bounds.length, from + 2 * mostRanges))));
        }
        return parts;
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < bounds.length; i += 2) {
            text.append(i == 0 ? "" : ",").append(bounds[i]);
            if (bounds[i + 1] > bounds[i]) {
                text.append('-').append(bounds[i + 1] == Integer.MAX_VALUE ? "" : Integer.toString(bounds[i + 1]));
            }
        }
        return text.toString();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Ranges ranges && Arrays.equals(bounds, ranges.bounds);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bounds);
    }

    private static int number(String digits, String word) {
        try {
            int number = Integer.parseInt(digits);
            if (number > 0) {
                return number;
            }
        } catch (NumberFormatException malformed) {
            // It gets the same message as a number that is out of range.
        }
        throw new IllegalArgumentException("`" + word + "` is neither a number from 1 on nor a range of them");
    }
}
