package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.WalltimeFilter.TimeWindow;

/**
 * Keeps later jobs from starving an MPI job that doesn't fit now.
 *
 * <p>Where the running jobs' {@code time=} tells when and where it will fit, later jobs may use only what is spare then, or
 * must end before. Where times are unknown, each host has a {@link Reservation}, as for any wide job.
 */
final class MpiReservation {
    private static final long MILLIS_VALID = 250;

    private final RankLayout whenIdle;
    private final List<HostState> hosts;
    private final Set<HostState> usable;
    private final double ratio;
    private final long madeAt;

    /** On the hosts where the job is expected to start, what it will leave free; empty where that start is unknown. */
    private @Nullable Map<HostState, Resources> spareAtStart;

    private long expectedStart;
    private boolean isOutdated;

    /** @param ratio of measured to stated times */
    MpiReservation(RankLayout whenIdle, List<HostState> hosts, double ratio, long now) {
        this.whenIdle = whenIdle;
        this.hosts = hosts;
        this.usable = new HashSet<>(hosts);
        this.ratio = ratio;
        this.madeAt = now;
    }

    /** The forecast looks at every running job, so it is made only when a later job asks, and not again for each of a flood of short ones. */
    boolean isValidFor(WaitingJob waiting, long now) {
        return !isOutdated && whenIdle.waiting().is(waiting) && Math.abs(now - madeAt) < MILLIS_VALID;
    }

    /** Whether the other job comes before the one that waits. */
    boolean yieldsTo(WaitingJob other) {
        return other.precedes(whenIdle.waiting());
    }

    /** The jobs within this window that end before the expected start; null where that is unknown. */
    @Nullable
    TimeWindow gap(TimeWindow window, long now) {
        return spareAtStart().isEmpty()
                ? null
                : new TimeWindow(Math.min(window.maxStatedMillis(), statedMillisLeft(now)), false, false);
    }

    /** What the job may take on the host now. */
    Resources roomFor(WaitingJob other, HostState host, long now) {
        return yieldsTo(other) || endsInGap(other, now) ? host.free() : spare(host, isForeseen(other));
    }

    /** What any job may take. */
    Resources spare(HostState host) {
        return spare(host, false);
    }

    void started(RunningAttempt attempt, long now) {
        WaitingJob other = attempt.candidate.waiting();
        if (yieldsTo(other)) {
            isOutdated = true;
        } else if (!endsInGap(other, now)) {
            spareAtStart().computeIfPresent(attempt.host, (host, spare) -> spare.minus(attempt.resources));
            attempt.host.mpiReservation.overtakenBy(isForeseen(other) ? 0 : attempt.resources.workers());
        }
    }

    private Resources spare(HostState host, boolean foreseen) {
        Resources spare = spareAtStart().get(host);
        if (spare != null) {
            return host.free().within(spare);
        } else if (foreseen
                || !usable.contains(host)
                || !host.mpiReservation.isHeldFor(
                        whenIdle.waiting(),
                        host.capacity().workers(),
                        whenIdle.ranksByHost().size())) {
            return host.free();
        }
        Resources each = whenIdle.candidate().resources();
        return Reservation.spare(
                host.free(),
                each.times(Math.min(
                        whenIdle.candidate().queue().needs.ranks(),
                        host.capacity().holds(each))));
    }

    private Map<HostState, Resources> spareAtStart() {
        if (spareAtStart == null) {
            spareAtStart = forecast(madeAt);
        }
        return spareAtStart;
    }

    private boolean isForeseen(WaitingJob other) {
        return other.time > 0 && !spareAtStart().isEmpty();
    }

    private boolean endsInGap(WaitingJob other, long now) {
        return isForeseen(other) && other.time <= statedMillisLeft(now);
    }

    private long statedMillisLeft(long now) {
        return (long) (Math.max(0, expectedStart - now) / ratio);
    }

    /** Finds the fewest of the next ends after which the job fits. */
    private Map<HostState, Resources> forecast(long now) {
        Map<HostState, Resources> spare = new HashMap<>();
        List<RunningAttempt> ending = new ArrayList<>();
        for (HostState host : hosts) {
            ending.addAll(host.running());
        }
        // A job that has taken twice its time says nothing more of its end.
        ending.removeIf(attempt -> attempt.candidate.waiting().time == 0 || attempt.expectedEnd(2 * ratio) < now);
        ending.sort(Comparator.comparingLong(attempt -> attempt.expectedEnd(ratio)));
        int low = 1;
        for (int high = ending.size(); low <= high; ) {
            int count = (low + high) >>> 1;
            Function<HostState, Resources> free = freeAfter(ending.subList(0, count));
            RankLayout layout = RankLayout.of(whenIdle.candidate(), hosts, free);
            if (layout == null) {
                low = count + 1;
            } else {
                high = count - 1;
                expectedStart = ending.get(count - 1).expectedEnd(ratio);
                spare.clear();
                layout.ranksByHost()
                        .keySet()
                        .forEach(host -> spare.put(host, free.apply(host).minus(layout.on(host))));
            }
        }
        return spare;
    }

    private static Function<HostState, Resources> freeAfter(List<RunningAttempt> ended) {
        Map<HostState, Resources> freed = new HashMap<>();
        ended.forEach(attempt -> freed.merge(attempt.host, attempt.resources, Resources::plus));
        return host -> {
            Resources free = host.free().plus(freed.getOrDefault(host, Resources.NONE));
            return free.workers() == host.capacity().workers() ? host.capacity() : free;
        };
    }
}
