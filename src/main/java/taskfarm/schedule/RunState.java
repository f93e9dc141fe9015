package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
            move(find(reopened.serial()), State.PENDING);
        } else if (event instanceof Event.Revoked revoked) {
            revoke(revoked);
        } else if (event instanceof Event.Refused refused) {
            settle(find(refused.serial()), Outcome.of(Cause.NO_HOST, refused.reason()));
        } else if (event instanceof Event.Waiting waiting) {
            waits = waiting.waits();
        } else if (event instanceof Event.Began next && !next.equals(began)) {
            abandon();
            began = next;
            finished = null;
        } else if (event instanceof Event.Finished end) {
            abandon();
            finished = end;
        }
    }

    /** The master is gone, so what it left running is interrupted. */
    public void abandon() {
        for (Attempt attempt : running.values()) {
            JobRecord record = find(attempt.serial());
            if (record != null && record.state == State.RUNNING) {
                settle(record, Outcome.of(Cause.STOPPED, "the master ended while it ran"));
            }
        }
        running.clear();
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
        records.sort(Comparator.comparingInt(record -> record.job.line()));
        return records;
    }

    public Collection<Attempt> running() {
        return running.values();
    }

    public List<Event.Wait> waits() {
        return waits;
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
        record.job = job;
        record.listed = true;
        counts[record.state.ordinal()]++;
    }

    private void drop(int serial) {
        JobRecord record = find(serial);
        if (record != null && record.listed) {
            record.listed = false;
            counts[record.state.ordinal()]--;
        }
    }

    private void start(Attempt attempt) {
        running.put(attempt.id(), attempt);
        move(note(attempt), State.RUNNING);
    }

    private void end(Event.Ended ended) {
        running.remove(ended.attempt().id());
        JobRecord record = note(ended.attempt());
        settle(record, ended.outcome());
        if (ended.verdict() != Event.Verdict.FINAL && ended.outcome().state() != State.INTERRUPTED) {
            move(record, State.PENDING);
        }
    }

    private void revoke(Event.Revoked revoked) {
        JobRecord record = find(revoked.serial());
        Outcome outcome = record == null ? null : record.outcome();
        if (record != null && outcome != null && record.lastAttemptId == revoked.attemptId()) {
            settle(record, outcome.as(Cause.STOPPED, revoked.reason()));
        }
    }

    private @Nullable JobRecord note(Attempt attempt) {
        reserve(attempt.serial());
        lastAttemptId = Math.max(lastAttemptId, attempt.id());
        JobRecord record = find(attempt.serial());
        if (record != null) {
            record.start(attempt);
        }
        return record;
    }

    private void settle(@Nullable JobRecord record, Outcome outcome) {
        if (record != null) {
            record.end(outcome);
            move(record, outcome.state());
        }
    }

    private void move(@Nullable JobRecord record, State state) {
        if (record == null) {
            return;
        }
        if (record.listed) {
            counts[record.state.ordinal()]--;
            counts[state.ordinal()]++;
        }
        record.state = state;
    }

    /** A serial that was ever used is never given again, even where its job's record is lost. */
    private void reserve(int serial) {
        while (bySerial.size() < serial) {
            bySerial.add(null);
        }
    }
}
