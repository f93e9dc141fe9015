package taskfarm.state;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.PackedLog;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.state.RunStatistics.BuildSummary;

/**
 * What is known of one generation. {@link #apply} is the only interpreter of events: the live run, a resume, status and
 * report all go through it. Any record may be missing from a damaged journal, so no event relies on an earlier one.
 */
public final class RunState {
    public static final String CANCELLED = "stopped by `scheduler cancel`";
    private static final Outcome CANCELLED_WHILE_WAITING =
            Outcome.of(Cause.CANCELLED, "taken out of the queue by `scheduler cancel`");

    private final JobTable table = new JobTable();
    private final CostMeter costs = new CostMeter();
    private final PackedLogs packedLogs = new PackedLogs();
    private final TreeMap<Long, Event.Began> mastersByFirstAttempt = new TreeMap<>();

    private final RunStatistics statistics = new RunStatistics();
    private final Roster roster = new Roster();
    private final List<Event.Noted> notes = new ArrayList<>();
    private final Map<Long, Event.Passed> passed = new LinkedHashMap<>();
    private Totals totals = new Totals();
    private Event.@Nullable Began began;
    private Event.@Nullable TookOver tookOver;
    private Event.@Nullable Finished finished;
    private List<Event.Wait> waits = List.of();
    private long lastAttemptId;
    private int lastRetry;
    private String selectedBy = "";
    private boolean drained;

    private boolean hadWarnings;
    private boolean hadPrerequisites;
    private boolean hadNames;

    /** By serial. It stays empty for a flat list, which is why this is no field of each record. */
    private long[] @Nullable [] seen = {};

    private long[] lastSeen = {};

    /**
     * The three events that every job has are tested first. The rare ones are in other methods, so that the JIT
     * compilers have less to compile.
     */
    public void apply(Event event) {
        if (event instanceof Event.Started started) {
            start(started.attempt(), find(started.attempt().serial()));
        } else if (event instanceof Event.Ended ended) {
            end(ended);
        } else if (event instanceof Event.Listed listed) {
            table.list(listed.job());
            hadPrerequisites |= listed.job().needs().mayWait();
            hadNames |= !listed.job().needs().name().isEmpty();
        } else {
            applyToJob(event);
        }
    }

    private void applyToJob(Event event) {
        if (event instanceof Event.Passed note) {
            passed.put(note.attempt().id(), note);
        } else if (event instanceof Event.Dropped dropped) {
            table.drop(dropped.serial());
        } else if (event instanceof Event.Reopened reopened) {
            reopen(find(reopened.serial()));
        } else if (event instanceof Event.Revoked revoked) {
            revoke(revoked);
        } else if (event instanceof Event.Refused refused) {
            refuse(find(refused.serial()), refused.reason());
        } else if (event instanceof Event.Selected selected) {
            forEach(selected.serials(), table::select);
            selectedBy = selected.options().isEmpty() ? selectedBy : selected.options();
        } else if (event instanceof Event.Cancelled cancelled) {
            forEach(cancelled.serials(), this::cancel);
            noteTime(cancelled.time());
        } else if (event instanceof Event.Retried retried) {
            lastRetry++;
            forEach(retried.serials(), this::retry);
            noteTime(retried.time());
        } else if (event instanceof Event.Discarded discarded) {
            discard(find(discarded.serial()));
        } else {
            applyToRun(event);
        }
    }

    private void applyToRun(Event event) {
        if (event instanceof Event.Waiting waiting) {
            waits = waiting.waits();
        } else if (event instanceof Event.Joined joined) {
            statistics.join(joined);
            costs.join(joined);
            roster.join(joined);
            totals.noteTime(joined.time());
        } else if (event instanceof Event.Left left) {
            statistics.leave(left);
            costs.leave(left);
            roster.leave(left, waiting() > 0);
            totals.noteTime(left.time());
        } else if (event instanceof Event.Noted noted) {
            notes.add(noted);
            noteTime(noted.time());
        } else if (event instanceof Event.Drained drain) {
            drained = true;
            noteTime(drain.time());
        } else if (event instanceof Event.Began next && (began == null || !Objects.equals(next, began))) {
            abandon();
            began = next;
            tookOver = null;
            roster.begin();
            finished = null;
            drained = false;

            notes.clear();
            table.clearSelection();
            selectedBy = "";
            costs.begin(next);
            mastersByFirstAttempt.put(lastAttemptId + 1, next);
            totals = new Totals();
            totals.noteTime(next.time());
            statistics.begin(next.template().builds());

        } else if (event instanceof Event.Bookmarked bookmark) {
            roster.read(bookmark);
        } else if (event instanceof Event.TookOver next) {
            tookOver = next;
            roster.takeOver(Objects.requireNonNullElse(totals.lastEvent(), next.time()), next.time());
            finished = null;
            waits = List.of();
            noteTime(next.time());
        } else if (event instanceof Event.Finished end) {
            noteTime(end.time());
            abandon();
            finished = end;
        }
    }

    /** The job's attempt has been told to stop. The journal has no record of this. */
    public void stop(JobRecord record) {
        table.advance(record, Transition.STOP);
    }

    /** The job's result can no longer be withdrawn. The journal has no record of this. */
    public void settle(JobRecord record) {
        table.advance(record, Transition.SETTLE);
    }

    /** A live master takes the state over, and its events come without gaps. Assertions then check each transition. */
    public void expectNoGaps() {
        table.expectNoGaps();
    }

    /** The master is gone, so what it left running is interrupted unless a worker has noted its success, and its results are settled. */
    public void abandon() {
        List.copyOf(passed.values()).forEach(this::acceptNote);
        passed.clear();
        table.abandon(Outcome.of(Cause.STOPPED, "the master ended while it ran"));
        statistics.abandon();
        costs.abandon();
        roster.abandon();
        waits = List.of();
    }

    /** The latest master's first record. Under {@code --allocations}, all masters of the submission count as one. */
    public Event.@Nullable Began began() {
        return began;
    }

    /** Where the master is, or last was; empty before the first. */
    public String masterHost() {
        return tookOver != null ? tookOver.host() : began != null ? began.host() : "";
    }

    /** The id of its batch job; empty outside any. */
    public String masterBatchJob() {
        return tookOver != null ? tookOver.batchJob() : began != null ? began.batchJob() : "";
    }

    public Roster roster() {
        return roster;
    }

    /** The latest master's last record; null while it runs, and where it died. */
    public Event.@Nullable Finished finished() {
        return finished;
    }

    /** Jobs in the list. */
    public int jobs() {
        return table.jobs();
    }

    /** Jobs in the list that are in this state. */
    public int count(State state) {
        return table.count(state);
    }

    /** Whether any attempt has ended with a warning, which saves looking through a million jobs for one. */
    public boolean hasHadWarnings() {
        return hadWarnings;
    }

    /** The same for {@code after=} and {@code input=}. */
    public boolean hasHadPrerequisites() {
        return hadPrerequisites;
    }

    /** The same for {@code name=}. */
    public boolean hasHadNames() {
        return hadNames;
    }

    /** What the job's latest success depended on, as {@link DependencyGraph#digests} gave it then. Don't change the array. */
    public long[] seenBy(int serial) {
        long[] digests = serial < seen.length ? seen[serial] : null;
        return digests == null ? new long[0] : digests;
    }

    /** Whether the latest master runs only some of the jobs. */
    public boolean hasSelection() {
        return table.hasSelection();
    }

    /** The options that made the selection; empty where there is none. */
    public String selectedBy() {
        return selectedBy;
    }

    public boolean isSelected(JobRecord record) {
        return record.selected || !table.hasSelection();
    }

    /** Jobs in this state among those that the latest master is to run. */
    public int countSelected(State state) {
        return table.countSelected(state);
    }

    /** Those among them that wait for their first attempt or a further one. */
    public int waiting() {
        return countSelected(State.PENDING) + countSelected(State.INTERRUPTED);
    }

    /** Whether the latest master was asked to start nothing more. */
    public boolean isDrained() {
        return drained;
    }

    /** The first record of the master that started the job's latest attempt; null where it has had none. */
    public Event.@Nullable Began masterOf(JobRecord record) {
        return masterOf(record.lastAttemptId);
    }

    public Event.@Nullable Began masterOf(long attemptId) {
        Map.Entry<Long, Event.Began> master = mastersByFirstAttempt.floorEntry(attemptId);
        return master == null ? null : master.getValue();
    }

    /** The running attempts, oldest first. */
    public Collection<Attempt> running() {
        return costs.running();
    }

    public Cost cost(Instant now) {
        return costs.until(now, waiting() > 0 && !drained);
    }

    public PackedLogs packedLogs() {
        return packedLogs;
    }

    public CostMeter costMeter() {
        return costs;
    }

    /** The line numbers of each of these groups, which {@link #failures} has just returned. */
    public List<Ranges> linesOf(List<FailureGroup> groups) {
        return table.linesOf(groups);
    }

    /** The highest serial that any record mentions. */
    public int lastSerial() {
        return table.lastSerial();
    }

    public long lastAttemptId() {
        return lastAttemptId;
    }

    /** The job with this serial, listed or not; null where its record was lost. */
    public @Nullable JobRecord find(int serial) {
        return table.find(serial);
    }

    /** The jobs in the list, in job-file order. */
    public List<JobRecord> inFileOrder() {
        return table.inFileOrder(true);
    }

    public List<Event.Wait> waits() {
        return waits;
    }

    /** The listed jobs that have ended without success, in groups; the largest first. */
    public List<FailureGroup> failures() {
        return table.failures();
    }

    /** Every host that the generation has had, in the order of joining. */
    public List<HostRecord> hosts() {
        return statistics.hosts();
    }

    /** Each build on each kind of host that has tried it; empty where the run has only one build. */
    public List<BuildSummary> builds() {
        return statistics.builds();
    }

    /** The notes of the latest master only. */
    public List<Event.Noted> notes() {
        return List.copyOf(notes);
    }

    /** The totals of the latest master only. */
    public Totals totals() {
        return totals;
    }

    /** The listed jobs that have not succeeded, in job-file order. */
    public List<JobRecord> unfinished() {
        return table.inFileOrder(false);
    }

    public RunStatistics statistics() {
        return statistics;
    }

    /** Hands out the whole state as a series of images. */
    public void save(Image.Values values, Consumer<byte[]> images) {
        Image image = new Image(values);
        walk(image);
        images.accept(image.saved());
        table.bySerial().savePages(values, images);
    }

    /** The state that {@link #save} gave these images of. */
    public static RunState load(Image.Values values, List<byte[]> images) {
        RunState state = new RunState();
        state.walk(new Image(values, images.get(0)));
        state.table.bySerial().loadPages(values, images.subList(1, images.size()));
        return state;
    }

    private void walk(Image image) {
        table.walk(image);
        costs.walk(image);
        packedLogs.walk(image);
        statistics.walk(image);
        totals.walk(image);
        roster.walk(image);
        tookOver = image.optional(Event.TookOver.class, tookOver);
        for (long first : image.numbers(mastersByFirstAttempt.keySet())) {
            mastersByFirstAttempt.put(first, image.of(Event.Began.class, mastersByFirstAttempt.get(first)));
        }
        for (long id : image.numbers(passed.keySet())) {
            passed.put(id, image.of(Event.Passed.class, passed.get(id)));
        }
        image.ofEach(notes, note -> image.of(Event.Noted.class, note));
        began = image.optional(Event.Began.class, began);
        statistics.begin(began == null ? List.of() : began.template().builds());
        finished = image.optional(Event.Finished.class, finished);
        waits = image.of(Event.Waiting.class, new Event.Waiting(waits)).waits();
        lastAttemptId = image.of(lastAttemptId);
        lastRetry = image.of(lastRetry);
        selectedBy = image.of(selectedBy);
        drained = image.of(drained);
        hadWarnings = image.of(hadWarnings);
        hadPrerequisites = image.of(hadPrerequisites);
        hadNames = image.of(hadNames);
        walkSeen(image);
    }

    private void walkSeen(Image image) {
        int size = image.of(seen.length);
        seen = image.loads() ? new long[size][] : seen;
        long[] before = null;
        for (int serial = 0; serial < size; serial++) {
            long[] digests = seen[serial];
            if (!image.of(digests == before)) {
                before = image.of(digests == null) ? null : image.of(digests == null ? new long[0] : digests);
            }
            seen[serial] = before;
        }
    }

    private void noteTime(Instant time) {
        totals.noteTime(time);
        costs.advanceTo(time);
    }

    private void forEach(Ranges serials, Consumer<JobRecord> action) {
        serials.forEachUpTo(lastSerial(), serial -> {
            JobRecord record = find(serial);
            if (record != null) {
                action.accept(record);
            }
        });
    }

    private void cancel(JobRecord record) {
        if (record.state() == State.RUNNING) {
            table.advance(record, Transition.STOP_TO_CANCEL);
        } else {
            table.end(record, Transition.CANCEL, null, CANCELLED_WHILE_WAITING);
        }
    }

    private void discard(@Nullable JobRecord record) {
        if (record != null && record.state() == State.RUNNING && !record.isBeingCancelled()) {
            stop(record);
        }
    }

    private void retry(JobRecord record) {
        record.retryRank = lastRetry;
        if (table.hasSelection()) {
            table.select(record);
        }
        if (record.state() == State.RUNNING) {
            table.advance(record, Transition.STOP);
        } else {
            reopen(record);
        }
    }

    private void reopen(@Nullable JobRecord record) {
        if (record == null) {
            return;
        }
        boolean redone = record.state() == State.SUCCEEDED;
        if (redone && Objects.equals(masterOf(record), began)) {
            totals.revoke(Cause.SUCCESS);
        }
        record.retries = redone ? RetryState.NONE : record.retries.reopened();
        table.advance(record, Transition.REOPEN);
        if (redone) {
            record.forgetOutcome();
        }
    }

    private void refuse(@Nullable JobRecord record, String reason) {
        if (record != null) {
            table.end(record, Transition.REFUSE, null, Outcome.of(Cause.NO_HOST, reason));
        }
    }

    private void start(Attempt attempt, @Nullable JobRecord record) {
        reserve(attempt);
        totals.noteTime(attempt.start());
        if (count(State.RUNNING) == 0) {
            totals.startAfterIdle(attempt.start());
        }
        costs.start(attempt);
        HostRecord host = statistics.start(attempt);
        if (record != null) {
            if (began != null && began.template().packsLogs()) {
                packedLogs.start(record, attempt);
            }
            // A replayed event has strings of its own, which a million records must not each keep.
            table.start(record, attempt, host.name(), statistics.buildName(attempt.build()));
        }
    }

    /** Keeps the attempt's id and its job's serial from being reused, even where the job's own record is lost. */
    private void reserve(Attempt attempt) {
        lastAttemptId = Math.max(lastAttemptId, attempt.id());
        table.reserve(attempt.serial());
    }

    private void acceptNote(Event.Passed note) {
        Attempt attempt = note.attempt();
        JobRecord record = find(attempt.serial());
        if (record != null
                && !record.hasResult()
                && !record.isBeingCancelled()
                && record.lastAttemptId <= attempt.id()) {
            Instant time = attempt.start()
                    .plus(Objects.requireNonNullElse(note.outcome().wall(), Duration.ZERO));
            end(new Event.Ended(time, attempt, note.outcome(), Event.Verdict.FINAL));
        }
    }

    private void end(Event.Ended ended) {
        Attempt attempt = ended.attempt();
        if (!passed.isEmpty()) {
            passed.remove(attempt.id());
        }
        JobRecord record = find(attempt.serial());
        if (record != null && (!Transition.END.leadsFrom(record.stage) || record.lastAttemptId != attempt.id())) {
            start(attempt, record); // The record of its start was lost.
        }
        statistics.end(ended, record);
        totals.add(ended);
        roster.ended(ended);
        hadWarnings |= !ended.outcome().warning().isEmpty();
        costs.end(ended);
        if (record == null) {
            reserve(attempt);
            return;
        }
        if (!ended.outcome().saw().isEmpty() || attempt.serial() < seen.length) {
            keepSeen(attempt.serial(), ended.outcome().saw());
        }
        PackedLog log = ended.outcome().log();
        if (log != null) {
            packedLogs.end(attempt.serial(), log);
        }
        record.retries = record.retries.after(ended);
        if (record.job.needs().checkpoint() != 0
                && ended.outcome().reason().equals(CANCELLED)
                && Objects.equals(ended.outcome().exit(), ExitStatus.OUT_OF_TIME)) {
            record.retries = record.retries.withCheckpoint();
        }
        table.end(record, transitionOf(ended), attempt, ended.outcome());
    }

    private void keepSeen(int serial, List<Long> saw) {
        long[] digests = new long[saw.size()];
        Arrays.setAll(digests, saw::get);
        lastSeen = Arrays.equals(digests, lastSeen) ? lastSeen : digests;
        seen = serial < seen.length ? seen : Arrays.copyOf(seen, serial + serial / 2 + 1);
        seen[serial] = lastSeen;
    }

    private static Transition transitionOf(Event.Ended ended) {
        return switch (ended.outcome().state()) {
            case INTERRUPTED -> Transition.INTERRUPT;
            case CANCELLED -> Transition.CANCEL;
            default -> ended.verdict() == Event.Verdict.FINAL ? Transition.END : Transition.RETRY;
        };
    }

    private void revoke(Event.Revoked revoked) {
        passed.remove(revoked.attemptId());
        JobRecord record = find(revoked.serial());
        Outcome outcome = record == null ? null : record.outcome();
        if (record != null && outcome != null && record.lastAttemptId == revoked.attemptId()) {
            totals.revoke(outcome.cause());
            if (outcome.cause() == Cause.SUCCESS) {
                costs.withdrawSuccess(outcome, record.allCores());
            }
            record.retries = record.retries.refunded();
            Transition transition = record.stage instanceof Stage.Settled ? Transition.INVALIDATE : Transition.WITHDRAW;
            table.end(record, transition, null, outcome.as(Cause.STOPPED, revoked.reason()));
        }
    }
}
