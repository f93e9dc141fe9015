package taskfarm.os;

import java.util.ArrayDeque;
import java.util.Deque;

/** Operations on raw path names that never touch the file system. */
public final class PathNames {
    private PathNames() {}

    /** {@code name} as seen from {@code folder}, spelled as it was typed. */
    public static String resolve(String folder, String name) {
        return name.startsWith("/") ? name : folder.concat("/").concat(name);
    }

    /** The folder of an absolute name. */
    public static String parent(String absolute) {
        return absolute.substring(0, Math.max(1, absolute.lastIndexOf('/')));
    }

    public static String lastPart(String name) {
        return name.substring(name.lastIndexOf('/') + 1);
    }

    /** An absolute name without {@code .}, {@code ..} and spare slashes. */
    public static String normalize(String absolute) {
        if (!absolute.contains("/.") && !absolute.contains("//") && !absolute.endsWith("/")) {
            return absolute;
        }
        Deque<String> parts = new ArrayDeque<>();
        for (String part : absolute.split("/", -1)) {
            if (part.equals("..")) {
                parts.pollLast();
            } else if (!part.isEmpty() && !part.equals(".")) {
                parts.add(part);
            }
        }
        return "/" + String.join("/", parts);
    }

    /** A normalized name relative to {@code folder} where it lies in it, else unchanged. */
    public static String relativeIfUnder(String folder, String absolute) {
        if (absolute.equals(folder)) {
            return ".";
        }
        return absolute.startsWith(folder) && absolute.charAt(folder.length()) == '/'
                ? absolute.substring(folder.length() + 1)
                : absolute;
    }
}
