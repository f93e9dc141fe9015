package taskfarm.state;

import java.util.ArrayList;
import java.util.List;
import taskfarm.job.Cause;
import taskfarm.job.Event;

/**
 * What a job's earlier attempts mean for its next. Nearly all jobs share {@link #NONE}.
 *
 * @param charged retries used
 * @param excused failures that were put down to a host or a build
 * @param hostsLost hosts that were lost while it ran on them
 * @param doublings how often its {@code mem=} has doubled
 * @param continues whether it has a checkpoint to take up
 * @param failedOn the host of its latest failure, or empty
 * @param failedBuilds the builds with which it has failed
 */
public record RetryState(
        int charged,
        int excused,
        int hostsLost,
        int doublings,
        boolean continues,
        String failedOn,
        List<String> failedBuilds) {
    static final RetryState NONE = new RetryState(0, 0, 0, 0, false, "", List.of());

    RetryState after(Event.Ended ended) {
        Cause cause = ended.outcome().cause();
        if (ended.verdict() == Event.Verdict.FINAL) {
            return doublings == 0 && !continues ? NONE : afresh();
        }
        boolean failed = AttemptCounts.countsAsFailure(cause);
        boolean isExcused = failed && ended.verdict() == Event.Verdict.EXCUSED;
        return new RetryState(
                charged + (ended.verdict() == Event.Verdict.RETRY ? 1 : 0),
                excused + (isExcused ? 1 : 0),
                hostsLost + (cause == Cause.HOST_LOST ? 1 : 0),
                doublings + (cause == Cause.OUT_OF_MEMORY ? 1 : 0),
                continues || cause == Cause.CHECKPOINT,
                failed ? ended.attempt().host() : failedOn,
                failed && cause != Cause.NO_DIRECTORY ? with(ended.attempt().build()) : failedBuilds);
    }

    /** The state for a resume: retries start afresh, but doubled memory, a checkpoint and lost hosts are kept. */
    RetryState reopened() {
        return hostsLost == 0 && doublings == 0 && !continues
                ? NONE
                : new RetryState(0, 0, hostsLost, doublings, continues, "", List.of());
    }

    /** Gives back a retry, because the latest result was withdrawn. */
    RetryState refunded() {
        return charged == 0
                ? this
                : new RetryState(charged - 1, excused, hostsLost, doublings, continues, failedOn, failedBuilds);
    }

    /** The job saved its state when it was cancelled. */
    RetryState withCheckpoint() {
        return new RetryState(charged, excused, hostsLost, doublings, true, failedOn, failedBuilds);
    }

    RetryState withoutDoublings() {
        return new RetryState(charged, excused, hostsLost, 0, continues, failedOn, failedBuilds);
    }

    private RetryState afresh() {
        return new RetryState(0, 0, 0, doublings, continues, "", List.of());
    }

    private List<String> with(String build) {
        if (failedBuilds.contains(build)) {
            return failedBuilds;
        }
        List<String> builds = new ArrayList<>(failedBuilds);
        builds.add(build);
        return builds;
    }

    @SuppressWarnings("ReferenceEquality") // Nearly all jobs share NONE.
    RetryState walk(Image image) {
        return image.of(this == NONE)
                ? NONE
                : new RetryState(
                        image.of(charged),
                        image.of(excused),
                        image.of(hostsLost),
                        image.of(doublings),
                        image.of(continues),
                        image.amongFew("", failedOn),
                        image.like(List.of(), failedBuilds));
    }
}
