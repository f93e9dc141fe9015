package taskfarm.report;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.schedule.JobRecord;
import taskfarm.schedule.RunState;

/** What the user is told as it happens: why a job failed, what was killed, which host is gone. */
public final class Remarks {
    /** Beyond this many, lines about single jobs would bury the rest. */
    private static final int MOST_OF_A_KIND = 50;

    private final RunState state;
    private final String jobFile;
    private final Consumer<String> out;
    private final Map<Integer, String> hostNames = new HashMap<>();
    private final Map<String, Integer> told = new HashMap<>();

    public Remarks(RunState state, String jobFile, Consumer<String> out) {
        this.state = state;
        this.jobFile = jobFile;
        this.out = out;
    }

    public void on(Event event) {
        if (event instanceof Event.Ended ended) {
            ended(ended);
        } else if (event instanceof Event.Refused refused) {
            tell("failures", place(refused.serial()) + " was not started: " + refused.reason());
        } else if (event instanceof Event.Joined joined) {
            hostNames.put(joined.hostId(), joined.host().name());
        } else if (event instanceof Event.Left left) {
            say("warning: lost host " + hostNames.remove(left.hostId()) + ": " + left.reason());
        } else if (event instanceof Event.Noted noted) {
            say("warning: " + noted.text());
        }
    }

    private void ended(Event.Ended ended) {
        Outcome outcome = ended.outcome();
        int serial = ended.attempt().serial();
        if (!outcome.warning().isEmpty()) {
            tell("warnings", "warning: " + place(serial) + ": " + outcome.warning());
        }
        if (outcome.state() != State.SUCCEEDED && outcome.state() != State.INTERRUPTED) {
            String verb = outcome.state() == State.NOT_STARTED ? " was not started" : " failed";
            String where = hostNames.size() > 1 ? " on " + ended.attempt().host() : "";
            String next = ended.verdict() == Event.Verdict.FINAL ? "" : "; it will run again";
            tell("failures", place(serial) + verb + where + ": " + outcome.reason() + next);
        }
    }

    private String place(int serial) {
        JobRecord record = state.find(serial);
        if (record == null) {
            return "job " + serial;
        }
        String name = record.job().directory()
                + (record.job().file().isEmpty() ? "" : " " + record.job().file());
        return jobFile + ":" + record.job().line() + ": " + (name.equals(".") ? "the job" : "`" + name + "`");
    }

    private void tell(String kind, String line) {
        int count = told.merge(kind, 1, Integer::sum);
        if (count <= MOST_OF_A_KIND) {
            say(line);
        } else if (count == MOST_OF_A_KIND + 1) {
            say("further " + kind + " are not shown as they happen; the journal has them all");
        }
    }

    private void say(String line) {
        out.accept(Printable.line(line));
    }
}
