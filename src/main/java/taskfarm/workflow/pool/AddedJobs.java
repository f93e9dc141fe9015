package taskfarm.workflow.pool;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import taskfarm.client.JobLogs;
import taskfarm.client.Phase;
import taskfarm.client.RunHandle;
import taskfarm.input.JobLine;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.journal.JournalReader;
import taskfarm.journal.Log;
import taskfarm.journal.RefusedLines;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.os.Threads;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Stage;

/** Follows added lines through a live run's journal, from the moment before they were appended. */
public final class AddedJobs {
    /** Longer than NFS keeps a file's old size. */
    private static final Duration LISTING_TIMEOUT = Duration.ofMinutes(2);

    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(10);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);

    private final RunHandle run;
    private final Event.Began began;
    private final Replay tail;
    private final List<JobLine> lines;
    private final JobLogs logs;
    private final RunState state = new RunState();
    private final Map<Integer, JobLine> awaited = new HashMap<>();
    private final Map<Integer, Integer> serialsByLine = new HashMap<>();
    private final Map<Integer, LastEnd> ends = new HashMap<>();
    private int linesBefore;
    private boolean over;
    private boolean suspended;
    /** What the master wrote before this time has been read. */
    private Instant readUpTo = Instant.MIN;

    /** How a job ended. Its log is null where the run discards stdout, or the job never started. */
    public record Result(
            int line, Outcome outcome, @Nullable Log log) {}

    private record LastEnd(Event.Ended event, Instant seen) {}

    AddedJobs(RunHandle run, Path segment, List<JobLine> lines) throws IOException {
        this.run = run;
        this.began = JournalReader.began(segment).orElseThrow();
        this.tail = new Replay(run.folder(), run.folder().latestGeneration(), this::apply, damage -> {});
        tail.skipTo(Map.of(RunFolder.masterOf(segment), Files.size(segment)));
        this.lines = lines;
        state.apply(began);
        this.logs = JobLogs.of(state);
    }

    void appendedAt(int firstLine) {
        linesBefore = firstLine - 1;
        lines.forEach(line -> awaited.put(linesBefore + line.number(), line));
    }

    /** Waits until the master has listed every job. Returns why it hasn't, if so. */
    public Optional<String> awaitTaken() throws IOException {
        RefusedLines refusals = new RefusedLines(run.mailbox());
        long start = System.nanoTime();
        while (true) {
            int before = awaited.size();
            refresh();
            if (awaited.isEmpty()) {
                return Optional.empty();
            }
            start = awaited.size() < before || suspended ? System.nanoTime() : start;
            Optional<String> refusal = refusals.find(lineOf(0), lineOf(lines.size() - 1));
            if (refusal.isPresent() || over) {
                return Optional.of(refusal.orElse("it has just ended"));
            }
            if (System.nanoTime() - start > LISTING_TIMEOUT.toNanos()) {
                return Optional.of("it hasn't seen them in two minutes, and may be reading another file");
            }
            pause(start);
        }
    }

    /** Waits for the end of one of the jobs, counted from 0, after {@link #awaitTaken}. Empty if the run ends first. */
    public Optional<Result> await(int index) {
        JobRecord record = Objects.requireNonNull(state.find(serialsByLine.getOrDefault(lineOf(index), 0)));
        for (long start = System.nanoTime(); !over && !isSettled(record); refresh()) {
            pause(start);
        }
        return record.hasResult() ? Optional.of(result(record)) : Optional.empty();
    }

    private Result result(JobRecord record) {
        LastEnd end = ends.get(record.job().serial());
        if (end == null || record.state() == State.NOT_STARTED || record.state() == State.CANCELLED) {
            return new Result(record.job().line(), Objects.requireNonNull(record.outcome()), null);
        }
        return new Result(
                record.job().line(), end.event.outcome(), logs.stdout(record).orElse(null));
    }

    private boolean isSettled(JobRecord record) {
        if (record.stage() instanceof Stage.Ended && isIrrevocable(record)) {
            state.settle(record);
        }
        return record.stage() instanceof Stage.Settled;
    }

    private boolean isIrrevocable(JobRecord record) {
        LastEnd end = ends.get(record.job().serial());
        long doubt = revocableMillis(began, record);
        return end == null || doubt == 0 || end.seen.plusMillis(doubt).isBefore(readUpTo);
    }

    /** For how long the master may revoke the job's result. The journal doesn't record when that is over, so readers go by the time, as the master does. */
    static long revocableMillis(Event.Began began, JobRecord record) {
        Outcome outcome = record.outcome();
        if (!(record.stage() instanceof Stage.Ended)
                || outcome == null
                || (began.batchJob().isEmpty() && record.hosts().equals(began.host()))) {
            return 0;
        }
        return record.state().isFailure() || record.job().needs().mayWait()
                ? Stage.Ended.LONGEST_MILLIS
                : Stage.Ended.usualMillis(Objects.requireNonNullElse(outcome.wall(), Duration.ZERO)
                        .toMillis());
    }

    private void refresh() {
        // The phase is read before the journal, so that a master's last records are not missed.
        Phase phase = run.detector().ofSameMaster();
        over |= !phase.hasMaster();
        suspended = phase == Phase.SUSPENDED;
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
        } else if (event instanceof Event.Started started) {
            if (state.find(started.attempt().serial()) != null) {
                state.apply(event);
            }
        } else if (event instanceof Event.Ended ended) {
            if (state.find(ended.attempt().serial()) != null) {
                ends.put(ended.attempt().serial(), new LastEnd(ended, Instant.now()));
                state.apply(event);
            }
        } else if (event instanceof Event.Refused
                || event instanceof Event.Revoked
                || event instanceof Event.Cancelled
                || event instanceof Event.Retried
                || event instanceof Event.Reopened) {
            state.apply(event);
        } else if (event instanceof Event.Finished) {
            over = true;
        }
    }

    /**
     * Compares the contents, as the number may be another line's if someone appends without {@code add} at the same
     * time.
     */
    static boolean isJobOf(@Nullable JobLine line, Job job) {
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
