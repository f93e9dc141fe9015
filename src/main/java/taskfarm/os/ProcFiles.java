package taskfarm.os;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringTokenizer;

/** Reads the small files of {@code /proc} and {@code /sys}. One that is missing or has just gone is empty. */
public final class ProcFiles {
    private ProcFiles() {}

    public static String read(String path) {
        return read(path, Integer.MAX_VALUE);
    }

    /** The whole file, or its start once that has {@code enough} bytes. */
    public static String read(String path, int enough) {
        try (InputStream in = new FileInputStream(path)) {
            byte[] bytes = new byte[2048];
            int length = in.readNBytes(bytes, 0, bytes.length);
            while (length == bytes.length && length < enough) {
                bytes = Arrays.copyOf(bytes, 2 * length);
                length += in.readNBytes(bytes, length, length);
            }
            return Raw.of(Arrays.copyOf(bytes, length));
        } catch (IOException gone) {
            return "";
        }
    }

    /** The rest of the first line that is {@code key}, then a colon or a blank; empty where there is none. */
    public static String value(String text, String key) {
        for (int at = text.indexOf(key); at >= 0; at = text.indexOf(key, at + 1)) {
            int from = at + key.length();
            if ((at == 0 || text.charAt(at - 1) == '\n')
                    && from < text.length()
                    && ": \t".indexOf(text.charAt(from)) >= 0) {
                int end = text.indexOf('\n', from);
                String rest =
                        text.substring(from, end < 0 ? text.length() : end).trim();
                return rest.startsWith(":") ? rest.substring(1).trim() : rest;
            }
        }
        return "";
    }

    public static long number(String text, String key, int radix) {
        return leadingNumber(value(text, key), radix);
    }

    /** The number that the text begins with; 0 for none, as for {@code max} or {@code unlimited}. */
    public static long leadingNumber(String text, int radix) {
        long number = 0;
        for (int i = 0; i < text.length() && Character.digit(text.charAt(i), radix) >= 0; i++) {
            number = number * radix + Character.digit(text.charAt(i), radix);
        }
        return number;
    }

    /** The target of one of our descriptors, such as {@code /dev/pts/3} or {@code pipe:[71]}; empty if it is closed. */
    public static String target(int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString();
        } catch (IOException closed) {
            return "";
        }
    }

    /** The fields of {@code /proc/PID/stat} that follow the name, which may itself hold blanks and parentheses. */
    public static List<String> statFields(long pid) {
        String stat = read("/proc/" + pid + "/stat");
        return words(stat.substring(stat.lastIndexOf(')') + 1), " ");
    }

    public static List<String> words(String text, String separators) {
        List<String> words = new ArrayList<>();
        for (StringTokenizer tokens = new StringTokenizer(text, separators); tokens.hasMoreTokens(); ) {
            words.add(tokens.nextToken());
        }
        return words;
    }

    /** The numbers in a list such as {@code 0-3,8} or {@code 17 21}. */
    public static List<Integer> numbers(String list) {
        List<Integer> numbers = new ArrayList<>();
        for (String range : words(list, ", \n")) {
            int last = (int) leadingNumber(range.substring(range.indexOf('-') + 1), 10);
            for (int number = (int) leadingNumber(range, 10); number <= last; number++) {
                numbers.add(number);
            }
        }
        return numbers;
    }

    /** In order, each N for which the folder has an entry named {@code prefix} and N. */
    public static List<Integer> numbered(String folder, String prefix) {
        List<Integer> numbers = new ArrayList<>();
        String[] names = new File(folder).list();
        for (String name : names == null ? new String[0] : names) {
            int number = name.startsWith(prefix) ? (int) leadingNumber(name.substring(prefix.length()), 10) : 0;
            if (name.equals(prefix + number)) {
                numbers.add(number);
            }
        }
        numbers.sort(null);
        return numbers;
    }
}
