package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;

/**
 * What is known of one generation. {@link #apply} is the only interpreter of events: the live run, a resume, status and
 * report all go through it. Any record may be missing from a damaged journal, so no event relies on an earlier one.
 */
public final class RunState {
    private final List<@Nullable JobRecord> bySerial = new ArrayList<>();
    private final int[] counts = new int[State.values().length];
    private final Map<Long, Attempt> running = new LinkedHashMap<>();
    private final Failures failures = new Failures();
    private final Experience experience = new Experience();
    private final List<Event.Noted> notes = new ArrayList<>();
    private Totals totals = new Totals();
    private Event.@Nullable Began began;
    private Event.@Nullable Finished finished;
    private List<Event.Wait> waits = List.of();
    private long lastAttemptId;

    public void apply(Event event) {
        if (event instanceof Event.Started started) {
            start(started.attempt());
        } else if (event instanceof Event.Ended ended) {
            end(ended);
        } else if (event instanceof Event.Listed listed) {
            list(listed.job());
        } else if (event instanceof Event.Dropped dropped) {
            drop(dropped.serial());
        } else if (event instanceof Event.Reopened reopened) {
            reopen(find(reopened.serial()));
        } else if (event instanceof Event.Revoked revoked) {
            revoke(revoked);
        } else if (event instanceof Event.Refused refused) {
            settle(find(refused.serial()), null, Outcome.of(Cause.NO_HOST, refused.reason()));
        } else {
            applyToRun(event);
        }
    }

    private void applyToRun(Event event) {
        if (event instanceof Event.Waiting waiting) {
            waits = waiting.waits();
        } else if (event instanceof Event.Joined joined) {
            experience.join(joined);
            totals.saw(joined.time());
        } else if (event instanceof Event.Left left) {
            experience.leave(left);
            totals.saw(left.time());
        } else if (event instanceof Event.Noted noted) {
            notes.add(noted);
            totals.saw(noted.time());
        } else if (event instanceof Event.Began next && (began == null || !Objects.equals(next, began))) {
            abandon();
            began = next;
            finished = null;
            notes.clear();
            totals = new Totals();
            totals.saw(next.time());
            experience.begin(next.recipe().builds());
        } else if (event instanceof Event.Finished end) {
            abandon();
            finished = end;
            totals.saw(end.time());
        }
    }

    /** The master is gone, so what it left running is interrupted. */
    public void abandon() {
        for (Attempt attempt : running.values()) {
            JobRecord record = find(attempt.serial());
            if (record != null && record.state == State.RUNNING) {
                settle(record, null, Outcome.of(Cause.STOPPED, "the master ended while it ran"));
            }
        }
        running.clear();
        experience.abandon();
        waits = List.of();
    }

    /** The latest master's first record. */
    public Event.@Nullable Began began() {
        return began;
    }

    /** The latest master's last record; null while it runs, and where it died. */
    public Event.@Nullable Finished finished() {
        return finished;
    }

    /** Jobs in the list. */
    public int jobs() {
        int jobs = 0;
        for (int count : counts) {
            jobs += count;
        }
        return jobs;
    }

    /** Jobs in the list that are in this state. */
    public int count(State state) {
        return counts[state.ordinal()];
    }

    /** The highest serial that any record mentions. */
    public int lastSerial() {
        return bySerial.size();
    }

    public long lastAttemptId() {
        return lastAttemptId;
    }

    /** The job with this serial, listed or not; null where its record was lost. */
    public @Nullable JobRecord find(int serial) {
        return serial >= 1 && serial <= bySerial.size() ? bySerial.get(serial - 1) : null;
    }

    /** The jobs in the list, in job-file order. */
    public List<JobRecord> inFileOrder() {
        List<JobRecord> records = new ArrayList<>(jobs());
        for (JobRecord record : bySerial) {
            if (record != null && record.listed) {
                records.add(record);
            }
        }
        records.sort(new ByLine());
        return records;
    }

    public Collection<Attempt> running() {
        return running.values();
    }

    public List<Event.Wait> waits() {
        return waits;
    }

    /** The listed jobs that now stand as failed or not started, by cause and reason; the largest group first. */
    public List<FailureGroup> failures() {
        return failures.list(bySerial);
    }

    /** Every host that the generation has had, in the order of their coming. */
    public List<HostRecord> hosts() {
        return experience.hosts();
    }

    /** Each build on each kind of host that has tried it; empty where the run has only one build. */
    public List<BuildRecord> builds() {
        return experience.builds();
    }

    /** The latest master's. */
    public List<Event.Noted> notes() {
        return List.copyOf(notes);
    }

    /** The latest master's. */
    public Totals totals() {
        return totals;
    }

    Experience experience() {
        return experience;
    }

    private void list(Job job) {
        reserve(job.serial());
        JobRecord record = find(job.serial());
        if (record == null) {
            record = new JobRecord(job);
            bySerial.set(job.serial() - 1, record);
        } else if (record.listed) {
            counts[record.state.ordinal()]--;
        }
        if (record.job.needs().memory() != job.needs().memory()) {
            record.setbacks = record.setbacks.undoubled();
        }
        record.job = job;
        record.listed = true;
        counts[record.state.ordinal()]++;
        Outcome outcome = record.failure == null && isUnsuccessful(record.state) ? record.outcome() : null;
        if (outcome != null) {
            failures.add(record, null, outcome);
        }
    }

    private void drop(int serial) {
        JobRecord record = find(serial);
        if (record != null && record.listed) {
            record.listed = false;
            failures.remove(record);
            counts[record.state.ordinal()]--;
        }
    }

    private void reopen(@Nullable JobRecord record) {
        if (record != null) {
            record.setbacks = record.setbacks.reopened();
            move(record, State.PENDING);
        }
    }

    private void start(Attempt attempt) {
        running.put(attempt.id(), attempt);
        experience.start(attempt);
        totals.saw(attempt.start());
        move(note(attempt), State.RUNNING);
    }

    private void end(Event.Ended ended) {
        Attempt attempt = ended.attempt();
        if (running.remove(attempt.id()) == null) {
            experience.start(attempt);
        }
        JobRecord record = note(attempt);
        experience.end(attempt, ended.outcome(), record);
        totals.add(ended);
        if (record == null) {
            return;
        }
        record.setbacks = record.setbacks.after(ended);
        if (ended.verdict() == Event.Verdict.FINAL || ended.outcome().state() == State.INTERRUPTED) {
            settle(record, attempt, ended.outcome());
        } else {
            record.end(ended.outcome());
            move(record, State.PENDING);
        }
    }

    private void revoke(Event.Revoked revoked) {
        JobRecord record = find(revoked.serial());
        Outcome outcome = record == null ? null : record.outcome();
        if (record != null && outcome != null && record.lastAttemptId == revoked.attemptId()) {
            totals.revoke(outcome.cause());
            record.setbacks = record.setbacks.refunded();
            settle(record, null, outcome.as(Cause.STOPPED, revoked.reason()));
        }
    }

    private @Nullable JobRecord note(Attempt attempt) {
        reserve(attempt.serial());
        lastAttemptId = Math.max(lastAttemptId, attempt.id());
        JobRecord record = find(attempt.serial());
        if (record != null) {
            record.start(attempt);
            // A replayed event has strings of its own, which a million records must not each keep.
            record.host = experience.host(attempt.host()).name();
            record.build = experience.buildName(attempt.build());
        }
        return record;
    }

    private void settle(@Nullable JobRecord record, @Nullable Attempt attempt, Outcome outcome) {
        if (record != null) {
            record.end(outcome);
            move(record, outcome.state());
            if (record.listed && isUnsuccessful(record.state)) {
                failures.add(record, attempt, outcome);
            }
        }
    }

    private static boolean isUnsuccessful(State state) {
        return state.isFailure() || state == State.NOT_STARTED;
    }

    private void move(@Nullable JobRecord record, State state) {
        if (record == null) {
            return;
        }
        if (record.listed) {
            counts[record.state.ordinal()]--;
            counts[state.ordinal()]++;
        }
        failures.remove(record);
        record.state = state;
    }

    /** A serial that was ever used is never given again, even where its job's record is lost. */
    private void reserve(int serial) {
        while (bySerial.size() < serial) {
            bySerial.add(null);
        }
    }

    /** A class, since the first lambda costs a run's start-up tens of milliseconds. */
    private static final class ByLine implements Comparator<JobRecord> {
        @Override
        public int compare(JobRecord one, JobRecord other) {
            return Integer.compare(one.job.line(), other.job.line());
        }
    }
}
