package taskfarm.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.ObjIntConsumer;
import taskfarm.os.UserError;

/** Splits a file into numbered raw lines. LF, CRLF and CR end a line, and a UTF-8 BOM before one is dropped. */
public final class Lines {
    public static final int MAX_LINE = 64 * 1024;
    private static final String UTF8_BOM = "\u00ef\u00bb\u00bf";
    private static final String TOO_LONG =
            "the line is longer than the limit of 64 KiB; put what is long in a file, and name that";

    private final String name;
    private final ObjIntConsumer<String> lines;
    private final byte[] line = new byte[MAX_LINE + UTF8_BOM.length()];
    private int length;
    private int number;
    private boolean afterCarriageReturn;

    /** @param name the file as typed; it and the line number are put before any {@link UserError} from {@code lines} */
    public Lines(String name, ObjIntConsumer<String> lines) {
        this.name = name;
        this.lines = lines;
    }

    /** Reads to the end, where a line needs no newline. */
    public ReadPosition read(InputStream in) throws IOException {
        ReadPosition read = ReadPosition.START;
        InputSizeGuard sizeGuard = new InputSizeGuard();
        byte[] block = new byte[64 * 1024];
        for (int size; (size = in.read(block)) >= 0; ) {
            take(block, size);
            read = read.after(block, 0, size, number);
            try {
                sizeGuard.check(read.bytes(), number);
            } catch (UserError tooLong) {
                throw tooLong.at(name + ":" + number);
            }
        }
        if (length > 0) {
            endLine();
        }
        return read.after(block, 0, 0, number);
    }

    /** Checks and trims a line that was split off elsewhere, as {@link #read} would. An error names no file or line. */
    public static String checked(String line) {
        String text = trimmed(line);
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < '\t') {
                throw new UserError("this is not plain text, but binary or UTF-16; add lines as UTF-8 text");
            }
        }
        return text;
    }

    private void take(byte[] block, int size) {
        for (int i = 0; i < size; i++) {
            if (block[i] > '\r' && length < line.length) {
                line[length++] = block[i];
                afterCarriageReturn = false;
            } else {
                take(block[i]);
            }
        }
    }

    private void take(byte b) {
        if (b == '\r' || b == '\n') {
            if (b == '\r' || !afterCarriageReturn) {
                endLine();
            }
        } else if (b >= 0 && b < '\t') {
            throw notText();
        } else if (length == line.length) {
            throw here(TOO_LONG);
        } else {
            line[length++] = b;
        }
        afterCarriageReturn = b == '\r';
    }

    private void endLine() {
        String text = new String(line, 0, length, ISO_8859_1);
        length = 0;
        number++;
        try {
            lines.accept(trimmed(text), number);
        } catch (UserError mistake) {
            throw mistake.at(name + ":" + number);
        }
    }

    /** Without a BOM, and within the limit. */
    private static String trimmed(String line) {
        String text = line.startsWith(UTF8_BOM) ? line.substring(UTF8_BOM.length()) : line;
        if (text.length() > MAX_LINE) {
            throw new UserError(TOO_LONG);
        }
        return text;
    }

    private UserError notText() {
        String start = new String(line, 0, Math.min(2, length), ISO_8859_1);
        if (number == 0 && (start.equals("\u00ff\u00fe") || start.equals("\u00fe\u00ff"))) {
            return here("the file is UTF-16; save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`");
        }
        return here("this is not plain text, but binary or UTF-16; give a file saved as UTF-8 text, and check"
                + " the order of the command's words");
    }

    private UserError here(String message) {
        return new UserError(message).at(name + ":" + (number + 1));
    }
}
