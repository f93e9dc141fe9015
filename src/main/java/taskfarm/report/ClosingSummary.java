package taskfarm.report;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.os.Units;
import taskfarm.schedule.RunResult;
import taskfarm.state.HostRecord;
import taskfarm.state.RunState;

/** The raw lines that end a run. Failures come first, and the totals and the next step last, where they are seen. */
public final class ClosingSummary {
    private static final int MOST_REMARKS = 10;

    private ClosingSummary() {}

    public static List<String> lines(RunState state, RunResult ending, Instant now) {
        List<String> lines =
                state.count(State.SUCCEEDED) == state.jobs() ? new ArrayList<>() : FailureText.lines(state);
        lines.addAll(badHostsAndNotes(state));
        if (!ending.reason().isEmpty()) {
            lines.add("The run ended early: " + Printable.line(ending.reason()));
        }
        String earlier = earlierSuccesses(state);
        lines.add(Phrases.counts(state) + (earlier.isEmpty() ? "" : " (" + earlier + ")"));
        if (state.hasSelection()) {
            lines.add(Phrases.selectedCounts(state));
        }
        lines.addAll(measures(state, now));
        CostText cost = new CostText(state, now);
        lines.addAll(cost.isNews() ? cost.lines(true) : List.of());
        lines.addAll(resume(state));
        return lines;
    }

    /** Empty where there are none. */
    static String earlierSuccesses(RunState state) {
        long earlier = state.count(State.SUCCEEDED) - state.totals().successes();
        return earlier > 0 ? earlier + " had succeeded before this run" : "";
    }

    static List<String> badHostsAndNotes(RunState state) {
        List<String> bad = new ArrayList<>();
        for (HostRecord host : state.hosts()) {
            if (host.bad()) {
                bad.add(Phrases.badHost(host));
            }
        }
        List<String> notes = new ArrayList<>();
        for (Event.Noted note : state.notes()) {
            notes.add("Note: " + Printable.line(note.text()));
        }
        List<String> remarks = first(bad, "more bad host");
        remarks.addAll(first(notes, "more note"));
        List<String> warnings = new ArrayList<>();
        for (WarningGroup group : WarningGroup.of(state)) {
            warnings.add(group.line());
        }
        remarks.addAll(first(warnings, "more warning"));
        return remarks;
    }

    static List<String> measures(RunState state, Instant until) {
        String largest = Phrases.largest(state);
        return largest.isEmpty()
                ? List.of(RunTiming.times(state, until))
                : List.of(RunTiming.times(state, until), largest);
    }

    static List<String> resume(RunState state) {
        Event.Began began = state.began();
        int left = state.jobs() - state.count(State.SUCCEEDED);
        if (began == null || began.resumeCommand().isEmpty() || left == 0) {
            return List.of();
        }
        return List.of("To run the " + Units.count(left, "job") + " left: " + Printable.command(began.resumeCommand()));
    }

    private static List<String> first(List<String> lines, String noun) {
        List<String> first = new ArrayList<>(lines.subList(0, Math.min(MOST_REMARKS, lines.size())));
        if (lines.size() > MOST_REMARKS) {
            first.add("and " + Units.count(lines.size() - MOST_REMARKS, noun));
        }
        return first;
    }
}
