package taskfarm.client;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import taskfarm.batch.BatchState;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.StartedJob;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.os.Notices;

/**
 * The batch jobs of a submission. All are queued at the outset, since many sites let no compute node submit. Under
 * {@code --allocations N} they form N lanes, and otherwise one, in each of which a batch job waits for the end of the one
 * before. The lanes' first ones have the positions 1 to N. One thread uses this.
 */
public final class Allocations {
    private final SubmissionFiles files;
    private final BatchStates batch;
    private final Map<Integer, StartedJob> started = new TreeMap<>();
    private Submission submission;

    public Allocations(SubmissionFiles files, Submission submission, Map<String, String> environment) {
        this(files, submission, new BatchStates(environment));
    }

    Allocations(SubmissionFiles files, Submission submission, BatchStates batch) {
        this.files = files;
        this.submission = submission;
        this.batch = batch;
    }

    /** By position, those that have started, as their files say now. */
    public Map<Integer, StartedJob> started() {
        for (int position : files.startedPositions()) {
            if (!started.containsKey(position) || !started.get(position).hasLeft()) {
                files.started(position).ifPresent(job -> started.put(position, job));
            }
        }
        if (submission.batchJobs().size() < submission.links()) {
            submission = files.submission().orElse(submission);
        }
        return started;
    }

    /** The positions of those that have started, and have recorded no end. One that has died never will. */
    public List<Integer> unfinished() {
        return started().entrySet().stream()
                .filter(job -> job.getValue().status() == StartedJob.RUNNING)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The positions in this one's lane that come after the last that has started. Call {@link #started} first. */
    public List<Integer> toComeInLaneOf(int position) {
        List<Integer> toCome = new ArrayList<>();
        for (int next = submission.laneOf(position);
                next <= submission.batchJobs().size();
                next += submission.lanes()) {
            toCome.add(next);
            if (started.containsKey(next)) {
                toCome.clear();
            }
        }
        return toCome;
    }

    /** The answer may be some seconds old. */
    public BatchState state(int position) {
        return position > submission.batchJobs().size()
                ? new BatchState.Unknown("it is being submitted")
                : batch.state(submission.backend(), idOf(position));
    }

    /** Asks the batch system, unless the batch job is known to have ended. */
    public BatchState freshState(int position) {
        if (position <= submission.batchJobs().size() && !hasEnded(position)) {
            batch.forget(idOf(position));
        }
        return state(position);
    }

    /** Whether the batch system has said before that it has ended. This asks nothing. */
    public boolean hasEnded(int position) {
        return position <= submission.batchJobs().size() && batch.isKnownToHaveEnded(idOf(position));
    }

    public boolean cancel(int position, Notices notices) {
        return position <= submission.batchJobs().size() && batch.cancel(submission.backend(), idOf(position), notices);
    }

    /**
     * Takes those out of the queue that are yet to start, at the positions that are meant. The last of a lane goes first,
     * since removing one releases the one that follows it. Returns false at the first that can't be removed.
     */
    public boolean removeQueued(IntPredicate meant, Notices notices) {
        started();
        for (int lane = 1; lane <= submission.lanes(); lane++) {
            List<Integer> toCome = toComeInLaneOf(lane);
            for (int i = toCome.size() - 1; i >= 0; i--) {
                if (meant.test(toCome.get(i)) && !cancel(toCome.get(i), notices)) {
                    return false;
                }
            }
        }
        return true;
    }

    /**
     * Has exactly these positions held, and releases those that were held before. A hold is on record before it is asked
     * for, so that a later master can lift it. Returns the batch system's complaint, which is empty where it has none.
     */
    public String hold(Set<Integer> positions) {
        Set<Integer> before = files.held();
        Set<Integer> held = new TreeSet<>(before);
        if (held.addAll(positions)) {
            files.hold(held);
        }
        Set<Integer> onRecord = Set.copyOf(held);
        String complaint = "";
        for (int position : onRecord) {
            boolean wanted = positions.contains(position);
            if (wanted != before.contains(position)) {
                String refusal = batch.hold(submission.backend(), idOf(position), wanted);
                boolean done = refusal.isEmpty() || (!wanted && hasLeftQueue(position));
                complaint = done ? complaint : refusal;
                if (wanted != done) {
                    held.remove(position);
                }
            }
        }
        if (!held.equals(onRecord)) {
            files.hold(held);
        }
        return complaint;
    }

    /** With no allocation running, one must be free to start. Its master then knows whether the others are needed. */
    public void releaseIfNoneRuns() {
        TreeSet<Integer> held = new TreeSet<>(files.held());
        if (held.isEmpty() || anyRuns()) {
            return;
        }
        while (!held.isEmpty() && !anyMayStart(held)) {
            held.pollFirst();
            hold(held);
        }
    }

    private boolean anyMayStart(Set<Integer> held) {
        return IntStream.rangeClosed(1, submission.lanes())
                .flatMap(lane -> toComeInLaneOf(lane).stream()
                        .mapToInt(Integer::intValue)
                        .filter(position -> !(freshState(position) instanceof BatchState.Ended))
                        .limit(1))
                .anyMatch(position -> !held.contains(position));
    }

    boolean anyRuns() {
        return unfinished().stream().anyMatch(position -> state(position) instanceof BatchState.Running);
    }

    private boolean hasLeftQueue(int position) {
        BatchState state = freshState(position);
        return !(state instanceof BatchState.Queued || state instanceof BatchState.Unknown);
    }

    private String idOf(int position) {
        return submission.batchJobs().get(position - 1);
    }
}
