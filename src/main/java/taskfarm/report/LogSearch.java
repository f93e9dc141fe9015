package taskfarm.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;
import taskfarm.client.JobLogs;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.journal.Log;
import taskfarm.os.Raw;
import taskfarm.os.Regex;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.state.JobRecord;

/**
 * Finds the last match in a log of any size. The log is read from its end, a block at a time, with a margin on both
 * sides, so that a match no longer than the margin is found whole wherever it lies.
 */
public final class LogSearch {
    static final int BLOCK = 256 << 10;
    private static final int MARGIN = 32 << 10;

    private final Regex regex;
    private final List<String> groupNames;
    private final BitSet linesWithoutLog = new BitSet();

    /**
     * The raw text of one match.
     *
     * @param value its first group, or else the whole
     * @param named its named groups, but for those that took no part in it
     */
    public record Match(String value, Map<String, String> named) {}

    LogSearch(Regex regex) {
        this.regex = regex;
        this.groupNames = regex.groupNames();
    }

    /** For the raw REGEX of {@code --extract}; a bad one is a {@link UserError}. */
    public static LogSearch of(String regex) {
        return new LogSearch(new Regex("--extract", regex));
    }

    List<String> groupNames() {
        return groupNames;
    }

    /** The last match in a log that only this job's latest attempt has written; null where there is none. */
    public @Nullable Match find(JobRecord job, JobLogs logs) {
        Log log = logs.stdout(job).orElse(null);
        try {
            return log == null || logs.isShared(job.job()) || !logs.isWritten(job, log) ? null : find(log);
        } catch (IOException unreadable) {
            linesWithoutLog.set(job.job().line(), job.state() == State.SUCCEEDED);
            return null;
        }
    }

    /** A success whose log is lost must not look like one that printed no match. Call it after the searches. */
    public Optional<String> warning() {
        return linesWithoutLog.isEmpty()
                ? Optional.empty()
                : Optional.of("no value for " + Units.count(linesWithoutLog.cardinality(), "job")
                        + " whose log is damaged or can't be read from here; to run them again, give --redo --lines "
                        + Ranges.of(linesWithoutLog));
    }

    /** For the last line that isn't blank, less the blanks around it. */
    public static LogSearch lastLine() {
        return of("^\\h*+(\\S(?:.*\\S)?)");
    }

    /** The last match; null where there is none. */
    @Nullable
    Match find(Log log) throws IOException {
        try (Log.Reader channel = log.open()) {
            long size = channel.size();
            Match value = null;
            for (long end = size; end > 0 && value == null; end -= BLOCK) {
                value = search(channel, Math.max(0, end - BLOCK), end, size);
            }
            return value;
        } catch (UserError tooHard) {
            throw tooHard.at(log.file());
        }
    }

    private @Nullable Match search(Log.Reader channel, long start, long end, long size) throws IOException {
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
        return regex.<@Nullable Match>search(text, matcher -> {
            int found = -1;
            while (matcher.find() && matcher.start() <= last) {
                boolean whole = to == size || matcher.end() < text.length();
                if (whole && matcher.start() >= first && matcher.end() > matcher.start()) {
                    found = matcher.start();
                }
            }
            return found >= 0 && matcher.find(found) ? matchOf(matcher) : null;
        });
    }

    private Match matchOf(Matcher matcher) {
        Map<String, String> named = new HashMap<>();
        for (String name : groupNames) {
            String group = matcher.group(name);
            if (group != null) {
                named.put(name, Raw.fromText(group));
            }
        }
        return new Match(Raw.fromText(value(matcher)), named);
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
}
