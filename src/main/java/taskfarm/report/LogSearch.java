package taskfarm.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/**
 * Finds the last match in a log of any size. The log is read from its end, a block at a time, with a margin on both
 * sides, so that a match no longer than the margin is found whole wherever it lies.
 */
public final class LogSearch {
    static final int BLOCK = 256 << 10;
    private static final int MARGIN = 32 << 10;
    private static final long MOST_STEPS = 1_000_000_000L;

    private final Pattern pattern;
    private final long mostSteps;

    LogSearch(Pattern pattern, long mostSteps) {
        this.pattern = pattern;
        this.mostSteps = mostSteps;
    }

    /** For the raw REGEX of {@code --extract}; a bad one is a {@link UserError}. */
    public static LogSearch of(String regex) {
        try {
            return new LogSearch(Pattern.compile(Raw.toText(regex), Pattern.MULTILINE), MOST_STEPS);
        } catch (PatternSyntaxException bad) {
            throw new UserError("--extract '" + regex + "': " + Raw.fromText(bad.getDescription())
                    + "; write a Java regular expression, with a backslash before a literal ( [ { * + or ?");
        }
    }

    /** For the last line that isn't blank, less the blanks around it. */
    public static LogSearch lastLine() {
        return of("^\\h*+(\\S(?:.*\\S)?)");
    }

    /** The first group, or else the whole, of the last match, raw; null where there is none or no readable log. */
    public @Nullable String find(Path log) {
        if (!Files.isRegularFile(log)) {
            return null;
        }
        try (FileChannel channel = FileChannel.open(log)) {
            long size = channel.size();
            String value = null;
            for (long end = size; end > 0 && value == null; end -= BLOCK) {
                value = search(channel, Math.max(0, end - BLOCK), end, size);
            }
            return value;
        } catch (IOException unreadable) {
            return null;
        } catch (StackOverflowError | StepLimitedText.Exhausted tooHard) {
            throw new UserError(Raw.of(log) + ": --extract backtracks too much on this log; begin the expression with"
                    + " fixed text or ^, and repeat a [class] in place of a (group)");
        }
    }

    private @Nullable String search(FileChannel channel, long start, long end, long size) throws IOException {
        long from = Math.max(0, start - MARGIN);
        long to = Math.min(size, end + MARGIN);
        ByteBuffer bytes = ByteBuffer.allocate((int) (to - from));
        int read = 0;
        while (bytes.hasRemaining() && read >= 0) {
            read = channel.read(bytes, from + bytes.position());
        }
        byte[] block = Arrays.copyOf(bytes.array(), bytes.position());
        String text = decode(block, block.length);
        // A character may straddle the block's edge, so the range is one wider on both sides.
        int first = decode(block, start - from).length() - 1;
        int last = to == size ? text.length() : decode(block, end - from).length() + 1;
        Matcher matcher = pattern.matcher(new StepLimitedText(text, mostSteps));
        MatchResult found = null;
        while (matcher.find() && matcher.start() <= last) {
            boolean whole = to == size || matcher.end() < text.length();
            if (whole && matcher.start() >= first && matcher.end() > matcher.start()) {
                found = matcher.toMatchResult();
            }
        }
        return found == null ? null : Raw.fromText(value(found));
    }

    /** As for grep, a NUL ends a line: a stretch of binary data is then not one endless line. */
    private static String decode(byte[] block, long length) {
        return new String(block, 0, (int) Math.min(length, block.length), UTF_8).replace('\0', '\n');
    }

    private static String value(MatchResult match) {
        for (int group = 1; group <= match.groupCount(); group++) {
            if (match.group(group) != null) {
                return match.group(group);
            }
        }
        return match.group();
    }

    /** Text that throws after a set number of reads, which is the only way to stop a runaway matcher. */
    private static final class StepLimitedText implements CharSequence {
        private final String text;
        private long stepsLeft;

        StepLimitedText(String text, long steps) {
            this.text = text;
            this.stepsLeft = steps;
        }

        @Override
        public char charAt(int index) {
            if (--stepsLeft < 0) {
                throw new Exhausted();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        @Override
        public String toString() {
            return text;
        }

        private static final class Exhausted extends RuntimeException {
            private static final long serialVersionUID = 1;
        }
    }
}
