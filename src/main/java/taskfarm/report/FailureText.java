package taskfarm.report;

import java.util.ArrayList;
import java.util.List;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Event;
import taskfarm.job.Invocation;
import taskfarm.job.State;
import taskfarm.os.Units;
import taskfarm.state.FailureGroup;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * The description of a group of failures, as raw text that is safe to show.
 *
 * @param sample which job the output and the command belong to
 * @param command repeats the sample; empty where the job was not at fault, or the run's first record is lost
 */
record FailureText(
        int count,
        State state,
        String reason,
        String sample,
        List<String> stderr,
        List<String> stdout,
        String command) {
    private static final int MOST_GROUPS = 5;
    private static final int TAIL_LINES = 5;
    private static final int WIDEST_LINE = 200;
    private static final int WIDEST_REASON = 500;

    static FailureText of(FailureGroup group, RunState state) {
        Attempt attempt = group.attempt();
        return new FailureText(
                group.count(),
                group.cause().state(),
                Printable.line(group.reason(), WIDEST_REASON),
                Phrases.job(group.job()) + (attempt == null ? "" : " on " + Printable.line(attempt.hosts())),
                Printable.tail(group.outcome().stderrTail(), TAIL_LINES, WIDEST_LINE),
                Printable.tail(group.outcome().stdoutTail(), TAIL_LINES, WIDEST_LINE),
                !group.cause().state().isFailure() ? "" : command(group, state));
    }

    /** The largest groups, for a terminal. */
    static List<String> lines(RunState state) {
        List<String> lines = new ArrayList<>();
        List<FailureGroup> groups = state.failures();
        int others = 0;
        for (int i = 0; i < groups.size(); i++) {
            if (i < MOST_GROUPS) {
                of(groups.get(i), state).addTo(lines);
            } else {
                others += groups.get(i).count();
            }
        }
        if (others > 0) {
            lines.add(Units.count(others, "more job") + " for other reasons; `scheduler results --failed` lists all");
        }
        return lines;
    }

    private void addTo(List<String> lines) {
        lines.add(Units.count(count, "job") + " " + verb() + ": " + reason);
        lines.add("  " + (count == 1 ? "" : "such as ") + sample);
        for (String line : stderr) {
            lines.add("    stderr| " + line);
        }
        for (String line : stdout) {
            lines.add("    stdout| " + line);
        }
        if (!command.isEmpty()) {
            lines.add("  to repeat it: " + command);
        }
    }

    private String verb() {
        return switch (state) {
            case OUT_OF_MEMORY -> "ran out of memory";
            case NOT_STARTED -> "did not start";
            case CANCELLED -> count == 1 ? "was cancelled" : "were cancelled";
            default -> "failed";
        };
    }

    private static String command(FailureGroup group, RunState state) {
        Event.Began began = state.began();
        if (began == null) {
            return "";
        }
        Attempt attempt = group.attempt();
        JobRecord record = state.find(group.job().serial());
        String build = record == null ? Build.DEFAULT : record.build();
        int cores = attempt == null ? group.job().needs().cores() : attempt.cores();
        return Printable.command(new Invocation(began.template(), group.job(), build, cores).pasteable());
    }
}
