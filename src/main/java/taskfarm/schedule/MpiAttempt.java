package taskfarm.schedule;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.Signal;

/**
 * The attempt of a job with {@code ranks=}, which holds a {@link RunningAttempt} on each of its hosts. The first runs the job.
 * When that has ended, the others are told to clear their hosts of its ranks. The attempt is over, and its resources are free,
 * only when every part has reported or is lost.
 */
final class MpiAttempt {
    final List<RunningAttempt> parts;

    private final Set<RunningAttempt> unreported;
    private final Decisions decisions;
    private @Nullable Outcome ofJob;
    private @Nullable Outcome ofLoss;
    private long fencedUntil;
    private String whyCutShort = "";
    private String leftovers = "";

    /** Each agent repeats its report to a new master, so that of a further host may come before the job's own. */
    private boolean mayHearOutOfOrder;

    private MpiAttempt(List<RunningAttempt> parts, Decisions decisions) {
        this.parts = parts;
        this.unreported = new LinkedHashSet<>(parts);
        this.decisions = decisions;
        parts.forEach(part -> part.mpi = this);
    }

    /** @param parts in the order of the layout */
    static MpiAttempt start(RankLayout layout, List<RunningAttempt> parts, Decisions decisions) {
        List<Attempt.Part> places = parts.stream()
                .map(part -> new Attempt.Part(
                        part.attempt.host(),
                        part.attempt.worker(),
                        Objects.requireNonNull(layout.ranksByHost().get(part.host)),
                        part.attempt.gpus(),
                        part.attempt.cpus()))
                .toList();
        parts.forEach(part -> part.attempt = part.attempt.withParts(places));
        return new MpiAttempt(parts, decisions);
    }

    /** Joins the parts of one that an earlier master has started, and may have been ending. */
    static void adopt(List<RunningAttempt> parts, Decisions decisions) {
        new MpiAttempt(parts, decisions).mayHearOutOfOrder = true;
    }

    RunningAttempt first() {
        return parts.get(0);
    }

    boolean isOver() {
        return unreported.isEmpty();
    }

    /** Whether the job must be stopped, as it has lost some of its ranks. */
    boolean isBroken() {
        return ofLoss != null || !whyCutShort.isEmpty();
    }

    /** Only the job's own processes get a signal that they can catch, and pass it on to the ranks. */
    void signal(int signal) {
        for (RunningAttempt part : unreported) {
            if (signal == Signal.KILL || part.equals(first())) {
                decisions.stop(part.attempt, signal);
            }
        }
    }

    void reported(RunningAttempt part, Outcome outcome) {
        if (!unreported.remove(part)) {
            return;
        } else if (part.equals(first())) {
            ofJob = outcome;
            // After a success the ranks get the grace to end by themselves. Otherwise they have had their time.
            int signal = outcome.cause() == Cause.SUCCESS ? Signal.TERM : Signal.KILL;
            unreported.forEach(other -> decisions.stop(other.attempt, signal));
        } else if ((ofJob == null && !mayHearOutOfOrder) || outcome.cause() == Cause.STOPPED) {
            whyCutShort = "its ranks on " + part.attempt.host() + " were stopped";
        } else if (outcome.cause() == Cause.LEFTOVERS) {
            leftovers = outcome.reason() + " on " + part.attempt.host();
        }
    }

    /** The part's host may be running its ranks until the fence. */
    void lost(RunningAttempt part, Outcome outcome, long fence) {
        if (unreported.remove(part)) {
            ofLoss = ofLoss == null ? outcome : ofLoss;
            fencedUntil = Math.max(fencedUntil, fence);
            if (part.equals(first())) {
                signal(Signal.KILL);
            }
        }
    }

    /** The outcome that a lost host has given it; null where none was lost. */
    @Nullable
    Outcome loss() {
        return ofLoss;
    }

    long fencedUntil() {
        return fencedUntil;
    }

    /** For an attempt that is over, and has lost no host. */
    Outcome outcome() {
        Outcome outcome = Objects.requireNonNull(ofJob);
        if (!whyCutShort.isEmpty()) {
            return outcome.as(Cause.STOPPED, whyCutShort);
        }
        return outcome.cause() == Cause.SUCCESS && !leftovers.isEmpty()
                ? outcome.as(Cause.LEFTOVERS, leftovers)
                : outcome;
    }
}
