package taskfarm.report;

import java.util.HashMap;
import java.util.Map;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.Notices;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** What the user is told as it happens: why a job failed, what was killed, which host is gone. */
public final class LiveNotices {
    /** Beyond this many, lines about single jobs would drown out the other messages. */
    private static final int MOST_OF_A_KIND = 50;

    private final RunState state;
    private final String jobFile;
    private final Notices notices;
    private final Map<Integer, String> hostNames = new HashMap<>();
    private final Map<String, Integer> countByKind = new HashMap<>();

    public LiveNotices(RunState state, String jobFile, Notices notices) {
        this.state = state;
        this.jobFile = jobFile;
        this.notices = notices;
        for (Event.Joined joined : state.roster().hosts()) {
            hostNames.put(joined.hostId(), joined.host().name());
        }
    }

    public void on(Event event) {
        if (event instanceof Event.Ended ended) {
            ended(ended);
        } else if (event instanceof Event.Refused refused) {
            // One failure can hold up thousands, which the summary counts.
            if (!refused.reason().startsWith(Event.Refused.PREREQUISITE)) {
                noteFailure(jobLabel(refused.serial()) + " was not started: " + refused.reason());
            }
        } else if (event instanceof Event.Joined joined) {
            hostNames.put(joined.hostId(), joined.host().name());
        } else if (event instanceof Event.Left left) {
            String host = hostNames.remove(left.hostId());
            if (left.reason().equals(Event.Left.RELEASED)) {
                notices.note(Printable.line(host + " was idle, and has been " + left.reason()));
            } else if (left.reason().equals(Event.Left.IDLE) || left.reason().equals(Event.Left.ENDED)) {
                notices.note(Printable.line(host + " has left, as " + left.reason()));
            } else {
                notices.warn(Printable.line("lost host " + host + ": " + left.reason()));
            }
        } else if (event instanceof Event.Noted noted) {
            notices.warn(Printable.line(noted.text()));
        }
    }

    private void ended(Event.Ended ended) {
        Outcome outcome = ended.outcome();
        int serial = ended.attempt().serial();
        if (!outcome.warning().isEmpty() && isUnderLimit("warnings")) {
            notices.warn(Printable.line(jobLabel(serial) + ": " + outcome.warning()));
        }
        if (outcome.state() == State.CANCELLED) {
            noteFailure(jobLabel(serial) + " was cancelled");
        } else if (outcome.state().isUnsuccessful()) {
            String verb = outcome.state() == State.NOT_STARTED ? " was not started" : " failed";
            String where = hostNames.size() > 1 ? " on " + ended.attempt().hosts() : "";
            String next = ended.verdict() == Event.Verdict.FINAL ? "" : "; it will run again";
            noteFailure(jobLabel(serial) + verb + where + ": " + outcome.reason() + next);
        }
    }

    private String jobLabel(int serial) {
        JobRecord record = state.find(serial);
        if (record == null) {
            return "job " + serial;
        }
        String name = record.job().directory()
                + (record.job().file().isEmpty() ? "" : " " + record.job().file());
        return jobFile + ":" + record.job().line() + ": " + (name.equals(".") ? "the job" : "`" + name + "`");
    }

    private void noteFailure(String line) {
        if (isUnderLimit("failures")) {
            notices.note(Printable.line(line));
        }
    }

    private boolean isUnderLimit(String kind) {
        int count = countByKind.merge(kind, 1, Integer::sum);
        if (count == MOST_OF_A_KIND + 1) {
            notices.note("further " + kind + " are not shown as they happen; the journal has them all");
        }
        return count <= MOST_OF_A_KIND;
    }
}
