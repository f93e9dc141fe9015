package taskfarm.batch;

import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.Raw;

/**
 * The output of one launcher, passed on in whole lines so that hosts don't mix theirs.
 *
 * <p>Among the nodes of one step, {@code srun} keeps only lines of less than 1 KiB apart. An agent in such a step sends
 * a longer one in pieces, each a short line that names its sender, and they are put together again here.
 */
public final class RelayedLines {
    private static final int LONGEST_LINE = 64 * 1024;
    private static final int PIECE_BYTES = 960;
    private static final char PIECE = '\036';
    private static final char CONTINUED = '+';
    private static final char ENDS_LINE = '.';
    private static final char ENDS_WITHOUT_NEWLINE = ',';
    private static final Pattern HEADER = Pattern.compile(PIECE + "([0-9a-f]{16})([+.,])");
    private static final String SENDER =
            HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());

    private final Consumer<byte[]> lines;
    private final StringBuilder unfinished = new StringBuilder();
    private final Map<String, StringBuilder> bySender = new HashMap<>();
    private final ByteArrayOutputStream ready = new ByteArrayOutputStream();

    RelayedLines(Consumer<byte[]> lines) {
        this.lines = lines;
    }

    /** Whether the agent with this environment shares its {@code srun} with others. */
    public static boolean needsPieces(Map<String, String> environment) {
        return BatchVariables.number(environment.getOrDefault("SLURM_STEP_NUM_TASKS", "")) > 1;
    }

    /** Splits long lines into pieces. An agent that {@link #needsPieces} writes the result in place of the lines. */
    public static byte[] inPieces(byte[] lines) {
        return inPieces(Raw.of(lines), SENDER);
    }

    static byte[] inPieces(String text, String sender) {
        StringBuilder out = new StringBuilder();
        for (int start = 0, end; start < text.length(); start = end + 1) {
            int newline = text.indexOf('\n', start);
            end = newline < 0 ? text.length() : newline;
            if (newline >= 0 && end - start <= PIECE_BYTES && text.charAt(start) != PIECE) {
                out.append(text, start, end + 1);
                continue;
            }
            char last = newline < 0 ? ENDS_WITHOUT_NEWLINE : ENDS_LINE;
            for (int from = start; from < end; from += PIECE_BYTES) {
                int to = Math.min(end, from + PIECE_BYTES);
                out.append(PIECE).append(sender).append(to < end ? CONTINUED : last);
                out.append(text, from, to).append('\n');
            }
        }
        return Raw.bytes(out.toString());
    }

    void feed(String text) {
        int start = 0;
        for (int end; (end = text.indexOf('\n', start) + 1) > 0; start = end) {
            acceptLine(unfinished.append(text, start, end).toString());
            unfinished.setLength(0);
        }
        if (unfinished.append(text, start, text.length()).length() > LONGEST_LINE) {
            release(unfinished);
        }
        flush();
    }

    /** The launcher has ended, perhaps in the middle of a line. */
    void finish() {
        for (StringBuilder line : bySender.values()) {
            release(line.append('\n'));
        }
        release(unfinished);
        flush();
    }

    private void acceptLine(String line) {
        Matcher header = HEADER.matcher(line);
        if (!header.lookingAt()) {
            ready.writeBytes(Raw.bytes(line));
            return;
        }
        char kind = header.group(2).charAt(0);
        StringBuilder joined = bySender.computeIfAbsent(header.group(1), sender -> new StringBuilder());
        joined.append(line, header.end(), kind == ENDS_LINE ? line.length() : line.length() - 1);
        if (kind != CONTINUED || joined.length() > LONGEST_LINE) {
            release(joined);
            bySender.remove(header.group(1));
        }
    }

    private void release(StringBuilder text) {
        ready.writeBytes(Raw.bytes(text.toString()));
        text.setLength(0);
    }

    private void flush() {
        if (ready.size() > 0) {
            lines.accept(ready.toByteArray());
            ready.reset();
        }
    }
}
