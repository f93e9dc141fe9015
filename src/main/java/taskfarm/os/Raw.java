package taskfarm.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.HexFormat;

/**
 * Users' text is held <em>raw</em>: a string with one char for each byte. Names must reach a job as the bytes they
 * were, and the JVM's own conversions garble them under {@code LC_ALL=C}. These are the only ways in and out.
 */
public final class Raw {
    private Raw() {}

    public static String of(byte[] bytes) {
        return new String(bytes, ISO_8859_1);
    }

    /** The raw name of an absolute path. */
    public static String of(Path path) {
        String plain = path.toString();
        if (isAscii(plain) && plain.indexOf('?') < 0) {
            return plain;
        }
        String name = URLDecoder.decode(path.toUri().getRawPath().replace("+", "%2B"), ISO_8859_1);
        return name.endsWith("/") ? name.substring(0, name.length() - 1) : name;
    }

    public static byte[] bytes(String raw) {
        return raw.getBytes(ISO_8859_1);
    }

    /** The path with this absolute raw name. A file URI is the one way to give {@code java.nio} exact bytes. */
    public static Path path(String absolute) {
        if (isAscii(absolute)) {
            return Path.of(absolute);
        }
        String escaped = HexFormat.of().withPrefix("%").formatHex(bytes(absolute.replaceAll("/+", "/")));
        return Path.of(URI.create("file://" + escaped.replace("%2f", "/")));
    }

    /** Unicode text, for JSON, HTML and regular expressions. */
    public static String toText(String raw) {
        return isAscii(raw) ? raw : new String(bytes(raw), UTF_8);
    }

    public static String fromText(String text) {
        return of(text.getBytes(UTF_8));
    }

    private static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0x7f) {
                return false;
            }
        }
        return true;
    }
}
