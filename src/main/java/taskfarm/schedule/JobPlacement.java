package taskfarm.schedule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.WalltimeFilter.TimeWindow;

/**
 * Chooses the next job without {@code ranks=} for a host.
 *
 * <p>That is the first job in queue order that the host could run when idle. If that job is blocked, because it doesn't
 * fit into what is free now, later jobs are backfilled, as far as the host's {@link Reservation} allows, and any {@link MpiReservation}.
 * {@link WalltimeFilter}, {@link HostRanking} and {@link BuildSelector} narrow the choice.
 */
final class JobPlacement {
    private final Backlog backlog;
    private final BuildSelector builds;
    private final HostRanking hosts;
    private final WalltimeFilter walltimeFilter;
    private final NameLimits limits;

    JobPlacement(
            Backlog backlog,
            BuildSelector builds,
            HostRanking hosts,
            WalltimeFilter walltimeFilter,
            NameLimits limits) {
        this.limits = limits;
        this.backlog = backlog;
        this.builds = builds;
        this.hosts = hosts;
        this.walltimeFilter = walltimeFilter;
    }

    @Nullable
    Candidate next(HostState host, long now) {
        Candidate next = nextByOrder(host, now);
        MpiReservation reserved = host.group.reservation;
        if (next == null
                || reserved == null
                || reserved.roomFor(next.waiting(), host, now).covers(next.resources())) {
            return next;
        } else if (host.reservation.isHeld()) {
            return null;
        }
        TimeWindow window = walltimeFilter.on(host, now);
        return besideOrBefore(host, reserved.spare(host), reserved.gap(window, now), window, now);
    }

    private @Nullable Candidate nextByOrder(HostState host, long now) {
        TimeWindow window = walltimeFilter.on(host, now);
        Candidate first = first(host, host.capacity(), window, now);
        while (first == null && walltimeFilter.areEstimatesOverridden(now) && excludesAny(window)) {
            // The window is doubled step by step, so that the jobs that are likeliest to finish start first.
            window = new TimeWindow(window.maxStatedMillis() * 2 + 1, true, true);
            first = first(host, host.capacity(), window, now);
        }
        if (first == null || host.free().covers(first.resources())) {
            host.reservation.release();
            return first;
        }
        return backfill(first, host, window, now);
    }

    /** The job that the host would take if it were idle. */
    @Nullable
    Candidate firstInOrder(HostState host, long now) {
        return first(host, host.capacity(), walltimeFilter.on(host, now), now);
    }

    private boolean excludesAny(TimeWindow window) {
        return !window.admitsUnstated() || window.maxStatedMillis() < backlog.longestTime();
    }

    private @Nullable Candidate backfill(Candidate blocked, HostState host, TimeWindow window, long now) {
        Candidate next = first(host, host.free(), window, now);
        if (next == null) {
            return null;
        } else if (next.waiting().is(blocked.waiting())) {
            return lacksOnlyWorkersForItsGpu(blocked, host.free()) ? null : next;
        } else if (host.reservation.isHeldFor(blocked.waiting(), host.capacity().workers(), 1)) {
            return besideOrBefore(
                    host,
                    Reservation.spare(host.free(), blocked.resources()),
                    walltimeFilter.gapBefore(blocked, host, window, now),
                    window,
                    now);
        }
        host.reservation.overtakenBy(next.resources().workers());
        return next;
    }

    /**
     * In this case the job waits for its GPU build. Otherwise a slower CPU build would take each worker as it came
     * free, and the GPU would never be used.
     */
    private static boolean lacksOnlyWorkersForItsGpu(Candidate blocked, Resources free) {
        Resources needed = blocked.resources();
        return needed.gpus() + needed.gpuShare() > 0 && free.hasGpusFor(needed) && free.memory() >= needed.memory();
    }

    /** A job that needs none of the reserved resources, or that ends before the blocked job could start. */
    private @Nullable Candidate besideOrBefore(
            HostState host, Resources spare, @Nullable TimeWindow gap, TimeWindow window, long now) {
        Candidate beside = first(host, spare, window, now);
        return beside != null || gap == null ? beside : first(host, host.free(), gap, now);
    }

    private @Nullable Candidate first(HostState host, Resources resources, TimeWindow window, long now) {
        Candidate best = null;
        List<JobQueue> queues = backlog.queues();
        for (int i = 0; i < queues.size(); i++) {
            JobQueue queue = queues.get(i);
            Candidate candidate = queue.needs.ranks() == 0 && host.quarantine.admits(queue) && !limits.isReached(queue)
                    ? builds.first(queue, host, resources, window)
                    : null;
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
            return demand.with(waiting.memory);
        }
    }
}
