package taskfarm.report;

import java.util.StringJoiner;
import java.util.function.ToIntFunction;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.os.Units;
import taskfarm.state.HostRecord;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Totals;

/** The raw wording that the closing summary, {@code status} and the report share. */
public final class Phrases {
    private static final int WIDEST_JOB = 80;

    private Phrases() {}

    /** Such as {@code 5 jobs: 3 succeeded, 2 failed}. */
    static String counts(RunState state) {
        return Units.count(state.jobs(), "job") + byState(state::count);
    }

    /** Such as {@code 3 selected: 2 succeeded, 1 failed}; empty where the latest master had no selection. */
    static String selectedCounts(RunState state) {
        return state.hasSelection()
                ? JobCounts.ofSelected(state).jobs() + " selected" + byState(state::countSelected)
                : "";
    }

    private static String byState(ToIntFunction<State> count) {
        StringJoiner counts = new StringJoiner(", ", ": ", "").setEmptyValue("");
        for (State each : JobCounts.ORDER) {
            if (count.applyAsInt(each) > 0) {
                counts.add(count.applyAsInt(each) + " " + each.word());
            }
        }
        return counts.toString();
    }

    /** Such as {@code line 3 (01dir job1.sh)}. */
    public static String job(Job job) {
        return "line " + job.line() + " (" + fields(job, WIDEST_JOB) + ")";
    }

    /** The job much as its line has it, in so many characters. A long directory gives way to the file's name. */
    static String fields(Job job, int most) {
        String whole = Printable.line(job.asLine());
        int forDirectory = Math.max(most / 3, most - Printable.width(whole) + Printable.width(job.directory()));
        return Printable.line(job.asLine(Printable.withoutMiddle(job.directory(), forDirectory)), most);
    }

    /** The largest time and memory seen, which are what to request next time; empty where nothing was measured. */
    static String largest(RunState state) {
        Totals totals = state.totals();
        if (totals.longestSerial() == 0) {
            return "";
        }
        String time = "Longest time " + Units.duration(totals.longestWall()) + line(state, totals.longestSerial());
        return totals.largestSerial() == 0
                ? time
                : time + ", largest memory " + Units.size(totals.largestRssKb() * 1024)
                        + line(state, totals.largestSerial());
    }

    static String badHost(HostRecord host) {
        return "Bad host " + Printable.line(host.name()) + ": jobs kept failing there and succeeding elsewhere; "
                + host.successes() + " of its "
                + Units.count(host.attempts(), "attempt") + " succeeded";
    }

    /** A host's condition in a word or two; empty for a healthy one whose master has ended. */
    static String condition(HostRecord host) {
        String presence = host.up() ? "up" : host.whyLeft().isEmpty() ? "" : "left: " + host.whyLeft();
        return host.bad() ? "bad" + (presence.isEmpty() ? "" : ", " + presence) : presence;
    }

    /** With one decimal, or two below 1. */
    static String decimal(double value) {
        long scale = value < 1 ? 100 : 10;
        long scaled = Math.round(value * scale);
        return scaled / scale + "." + Long.toString(scale + scaled % scale).substring(1);
    }

    /** Jobs a second, in the unit that makes it at least 1. */
    static String rate(double perSecond) {
        if (perSecond >= 1) {
            return (perSecond >= 100 ? Long.toString(Math.round(perSecond)) : decimal(perSecond)) + " jobs/s";
        }
        return perSecond * 60 >= 1 ? decimal(perSecond * 60) + " jobs/min" : decimal(perSecond * 3600) + " jobs/h";
    }

    private static String line(RunState state, int serial) {
        JobRecord record = state.find(serial);
        return record == null ? "" : " (line " + record.job().line() + ")";
    }
}
