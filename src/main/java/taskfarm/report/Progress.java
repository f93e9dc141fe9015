package taskfarm.report;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import taskfarm.os.Units;
import taskfarm.state.RunState;

/** A live run in one line of ASCII. Its cost doesn't depend on the number of jobs. */
public final class Progress {
    private static final int NARROWEST_BAR = 10;
    private static final int WIDEST_BAR = 40;
    private static final int BAR_FRAME = "[] ".length();

    private Progress() {}

    /** For a terminal. It stays clear of the last column, where terminals wrap, by dropping the least useful facts. */
    public static String bar(RunState state, Instant now, int columns) {
        int available = Math.max(0, columns - 1);
        List<String> facts = facts(state, now);
        String text = String.join(", ", facts);
        while (facts.size() > 1 && text.length() + BAR_FRAME + NARROWEST_BAR > available) {
            facts.remove(facts.size() - 1);
            text = String.join(", ", facts);
        }
        // A width that follows the terminal, and not the text, keeps the bar from jittering.
        int width = Math.min(
                Math.max(NARROWEST_BAR, Math.min(WIDEST_BAR, available - 90)), available - text.length() - BAR_FRAME);
        if (width < NARROWEST_BAR) {
            return text.substring(0, Math.min(available, text.length()));
        }
        return gauge(state, width) + " " + text;
    }

    /** For a log file. */
    public static String line(RunState state, Instant now) {
        return String.join(", ", facts(state, now));
    }

    static String gauge(RunState state, int width) {
        int filled = JobCounts.ofSelected(state).done(width);
        return "[" + "#".repeat(filled) + ".".repeat(width - filled) + "]";
    }

    /** The most useful first. */
    private static List<String> facts(RunState state, Instant now) {
        JobCounts counts = JobCounts.ofSelected(state);
        List<String> facts = new ArrayList<>();
        facts.add(counts.done() + "/" + counts.jobs() + (state.hasSelection() ? " selected" : "") + " done ("
                + counts.done(100) + "%)");
        if (counts.failed() > 0) {
            facts.add(counts.failed() + " failed");
        }
        facts.add(counts.running() + " running");
        if (state.isDrained()) {
            facts.add("draining");
        }
        Duration left = RunTiming.timeLeft(state, now);
        if (left != null) {
            facts.add("about " + Units.duration(left) + " left");
            facts.add(Phrases.rate(state.totals().rate()));
        }
        facts.add(
                Units.duration(Duration.ofSeconds(RunTiming.elapsed(state, now).toSeconds())) + " elapsed");
        return facts;
    }
}
