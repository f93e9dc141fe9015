package taskfarm.schedule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.TimeLeft.TimeWindow;

/** Finds the next job for a host: the first in turn that fits, or else one that may pass it. */
final class Placement {
    private final Backlog backlog;
    private final BuildChoice builds;
    private final HostChoice hosts;
    private final TimeLeft timeLeft;

    Placement(Backlog backlog, BuildChoice builds, HostChoice hosts, TimeLeft timeLeft) {
        this.backlog = backlog;
        this.builds = builds;
        this.hosts = hosts;
        this.timeLeft = timeLeft;
    }

    @Nullable
    Candidate next(HostState host, long now) {
        TimeWindow window = timeLeft.on(host, now);
        Candidate first = first(host, host.capacity(), window, now);
        while (first == null && timeLeft.areEstimatesOverridden(now) && excludesAny(window)) {
            // Widening by steps takes the jobs with the best chance first.
            window = new TimeWindow(window.mostStated() * 2 + 1, true, true);
            first = first(host, host.capacity(), window, now);
        }
        if (first == null || host.free().holds(first.resources())) {
            host.reservation.release();
            return first;
        }
        return insteadOf(first, host, window, now);
    }

    private boolean excludesAny(TimeWindow window) {
        return !window.admitsUnstated() || window.mostStated() < backlog.longestTime();
    }

    private @Nullable Candidate insteadOf(Candidate blocked, HostState host, TimeWindow window, long now) {
        Candidate next = first(host, host.free(), window, now);
        if (next == null) {
            return null;
        } else if (next.waiting().is(blocked.waiting())) {
            return lacksOnlyWorkersForItsGpu(blocked, host.free()) ? null : next;
        } else if (host.reservation.holdsFor(blocked.waiting(), host.capacity().workers())) {
            return withoutDelaying(blocked, host, window, now);
        }
        host.reservation.passedBy(next);
        return next;
    }

    /** A slower build would take each worker as it came free, and the GPU would idle for good. */
    private static boolean lacksOnlyWorkersForItsGpu(Candidate blocked, Resources free) {
        Resources needed = blocked.resources();
        return needed.gpus() > 0 && free.gpus() >= needed.gpus() && free.memory() >= needed.memory();
    }

    private @Nullable Candidate withoutDelaying(Candidate blocked, HostState host, TimeWindow window, long now) {
        Candidate beside = first(host, Reservation.spare(host.free(), blocked.resources()), window, now);
        if (beside != null) {
            return beside;
        }
        TimeWindow gap = timeLeft.gapBefore(blocked, host, window, now);
        return gap == null ? null : first(host, host.free(), gap, now);
    }

    private @Nullable Candidate first(HostState host, Resources resources, TimeWindow window, long now) {
        Candidate best = null;
        List<JobQueue> queues = backlog.queues();
        for (int i = 0; i < queues.size(); i++) {
            JobQueue queue = queues.get(i);
            Candidate candidate = host.quarantine.admits(queue) ? builds.first(queue, host, resources, window) : null;
            if (candidate != null
                    && (best == null || candidate.waiting().precedes(best.waiting()))
                    && hosts.allows(host, queue, candidate.waiting(), now)) {
                best = candidate;
            }
        }
        return best;
    }

    /** A waiting job with the build that it would use. */
    record Candidate(JobQueue queue, WaitingJob waiting, Demand demand) {

        Resources resources() {
            Resources resources = demand.resources;
            return waiting.memory == 0
                    ? resources
                    : new Resources(resources.workers(), resources.memory() + waiting.memory, resources.gpus());
        }
    }
}
