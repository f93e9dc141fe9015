package taskfarm.workflow.run;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import taskfarm.input.JobLine;
import taskfarm.job.Event;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.PathNames;
import taskfarm.job.State;
import taskfarm.job.Threads;
import taskfarm.journal.Owner;
import taskfarm.schedule.JobRecord;
import taskfarm.schedule.RecentResults;
import taskfarm.schedule.RunState;

/** Follows added lines through a live master's journal, from the moment before they were appended. */
public final class AddedJobs {
    /** Longer than NFS keeps a file's old size. */
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(10);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);

    private final Owner owner;
    private final Event.Began began;
    private final JournalTail tail;
    private final List<JobLine> lines;
    private final RunState state = new RunState();
    private final Map<Integer, JobLine> awaited = new HashMap<>();
    private final Map<Integer, Integer> serialsByLine = new HashMap<>();
    private final Map<Integer, Ending> endings = new HashMap<>();
    private int linesBefore;
    private boolean over;
    /** What the master wrote before this time has been read. */
    private Instant readUpTo = Instant.MIN;

    /** How a job ended. Its log is absolute; null where the run discards stdout, or the job never started. */
    public record Result(
            int line, Outcome outcome, @Nullable String log) {}

    private record Ending(Event.Ended event, Instant seen) {}

    AddedJobs(Owner owner, Path segment, List<JobLine> lines) throws IOException {
        this.owner = owner;
        this.began = JournalTail.began(segment).orElseThrow();
        this.tail = JournalTail.fromNow(segment, this::apply);
        this.lines = lines;
    }

    void appendedAt(int firstLine) {
        linesBefore = firstLine - 1;
        lines.forEach(line -> awaited.put(linesBefore + line.number(), line));
    }

    /** Waits until the master has listed every job. Returns why it hasn't, if so. */
    public Optional<String> awaitTaken() throws IOException {
        Refusals refusals = new Refusals(owner.mailbox());
        long start = System.nanoTime();
        while (true) {
            int before = awaited.size();
            refresh();
            if (awaited.isEmpty()) {
                return Optional.empty();
            }
            start = awaited.size() < before ? System.nanoTime() : start;
            Optional<String> refusal = refusals.find(lineOf(0), lineOf(lines.size() - 1));
            if (refusal.isPresent() || over) {
                return Optional.of(refusal.orElse("it has just ended"));
            }
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                return Optional.of("it hasn't seen them in two minutes, and may be reading another file");
            }
            pause(start);
        }
    }

    /** Waits for the end of one of the jobs, counted from 0, after {@link #awaitTaken}. Empty if the run ends first. */
    public Optional<Result> await(int index) throws IOException {
        JobRecord record = Objects.requireNonNull(state.find(serialsByLine.getOrDefault(lineOf(index), 0)));
        for (long start = System.nanoTime(); !over && !(hasEnded(record) && isBeyondDoubt(record)); refresh()) {
            pause(start);
        }
        return hasEnded(record) ? Optional.of(result(record)) : Optional.empty();
    }

    private Result result(JobRecord record) {
        Ending ending = endings.get(record.job().serial());
        if (ending == null || record.state() == State.NOT_STARTED) {
            return new Result(record.job().line(), Objects.requireNonNull(record.outcome()), null);
        }
        Invocation invocation = new Invocation(began.recipe(), record.job(), ending.event.attempt());
        String log = invocation.log();
        return new Result(
                record.job().line(),
                ending.event.outcome(),
                log == null ? null : PathNames.resolve(invocation.directory(), log));
    }

    private static boolean hasEnded(JobRecord record) {
        return record.state() == State.SUCCEEDED
                || record.state() == State.NOT_STARTED
                || record.state().isFailure();
    }

    /** A batch system's TERM may reach a job before the farm, which then withdraws the result. */
    private boolean isBeyondDoubt(JobRecord record) {
        Ending ending = endings.get(record.job().serial());
        if (ending == null || (began.batchJob().isEmpty() && record.host().equals(began.host()))) {
            return true;
        }
        long ran = Duration.between(ending.event.attempt().start(), ending.event.time())
                .toMillis();
        long doubt = record.state().isFailure() ? RecentResults.MOMENT_MILLIS : RecentResults.doubtMillis(ran);
        return ending.seen.plusMillis(doubt).isBefore(readUpTo);
    }

    private void refresh() throws IOException {
        // Asked first, so that a master's last records are still read.
        over |= !owner.isLive();
        readUpTo = Instant.now();
        tail.read();
    }

    private void apply(Event event) {
        if (event instanceof Event.Listed listed) {
            Job job = listed.job();
            if (isJobOf(awaited.get(job.line()), job)) {
                awaited.remove(job.line());
                serialsByLine.put(job.line(), job.serial());
                state.apply(event);
            }
        } else if (event instanceof Event.Ended ended) {
            if (state.find(ended.attempt().serial()) != null) {
                endings.put(ended.attempt().serial(), new Ending(ended, Instant.now()));
                state.apply(event);
            }
        } else if (event instanceof Event.Refused || event instanceof Event.Revoked) {
            state.apply(event);
        } else if (event instanceof Event.Finished) {
            over = true;
        }
    }

    /** The number alone might be another line's, where someone appends without {@code add} at the same moment. */
    private static boolean isJobOf(@Nullable JobLine line, Job job) {
        return line != null
                && line.directory().equals(job.directory())
                && line.file().equals(job.file())
                && line.arguments().equals(job.arguments());
    }

    private int lineOf(int index) {
        return linesBefore + lines.get(index).number();
    }

    /** A twentieth of the time waited so far: a short job is seen at once, and a long one costs little. */
    private static void pause(long start) {
        long pause = (System.nanoTime() - start) / 20;
        Threads.pause(Duration.ofNanos(Math.max(SHORTEST_PAUSE.toNanos(), Math.min(pause, LONGEST_PAUSE.toNanos()))));
    }
}
