package taskfarm.schedule;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.WalltimeFilter.TimeWindow;
import taskfarm.state.RunTimes;

/**
 * Chooses the next job with {@code ranks=} and its hosts. In each {@link HostGroup} that is the first such job in queue
 * order that the group could run when idle. If it doesn't fit now, it gets an {@link MpiReservation}, and later ones are
 * backfilled. A host belongs to {@link JobPlacement} while a job without ranks that it could run comes earlier.
 */
final class MpiPlacement {
    private final HostPool pool;
    private final Backlog backlog;
    private final Dispatcher dispatcher;
    private final JobPlacement placement;
    private final RunTimes times;
    private boolean mayHaveRoom;

    MpiPlacement(HostPool pool, Backlog backlog, Dispatcher dispatcher, JobPlacement placement, RunTimes times) {
        this.pool = pool;
        this.backlog = backlog;
        this.dispatcher = dispatcher;
        this.placement = placement;
        this.times = times;
    }

    /** Something has changed that may let one start. */
    void reconsider() {
        mayHaveRoom = true;
    }

    /** Null where none can start. Each group's reservation is then up to date. */
    @Nullable
    RankLayout next(long now) {
        if (!mayHaveRoom || !backlog.hasHadMpiJobs()) {
            return null;
        }
        for (HostGroup group : pool.groups()) {
            RankLayout layout = new Search(group, now).next();
            if (layout != null) {
                return layout;
            }
        }
        mayHaveRoom = false;
        return null;
    }

    /** One look at a group. */
    private final class Search {
        private final HostGroup group;
        private final long now;
        private final Map<HostState, Optional<Candidate>> firstWithoutRanks = new HashMap<>();

        Search(HostGroup group, long now) {
            this.group = group;
            this.now = now;
        }

        @Nullable
        RankLayout next() {
            TimeWindow window = dispatcher.walltimeFilter.on(group.open.get(0), now);
            RankLayout first = first(window, Integer.MAX_VALUE, (job, host) -> host.capacity());
            if (first == null && dispatcher.walltimeFilter.areEstimatesOverridden(now)) {
                window = TimeWindow.ENDLESS;
                first = first(window, Integer.MAX_VALUE, (job, host) -> host.capacity());
            }
            if (first == null) {
                group.reservation = null;
                return null;
            }
            WaitingJob waiting = first.waiting();
            RankLayout layout =
                    layOut(first.candidate().queue(), waiting, (job, host) -> besideOthers(job, host, host.free()));
            if (layout != null) {
                group.reservation = null;
                return layout;
            }
            MpiReservation reservation = group.reservation;
            if (reservation == null || !reservation.isValidFor(waiting, now)) {
                reservation = new MpiReservation(first, hostsFor(first.candidate()), times.ratio(), now);
                group.reservation = reservation;
            }
            return backfill(waiting, reservation, window);
        }

        private @Nullable RankLayout backfill(WaitingJob blocked, MpiReservation reservation, TimeWindow window) {
            int free = group.open.stream()
                    .mapToInt(host -> besideOthers(blocked, host, host.free()).workers())
                    .sum();
            if (free == 0) {
                return null;
            }
            BiFunction<WaitingJob, HostState, Resources> room =
                    (job, host) -> besideOthers(job, host, reservation.roomFor(job, host, now));
            RankLayout beside = first(window, free, room);
            TimeWindow gap = reservation.gap(window, now);
            RankLayout before = gap == null ? null : first(gap, free, room);
            return beside == null || (before != null && before.waiting().precedes(beside.waiting())) ? before : beside;
        }

        private @Nullable RankLayout first(
                TimeWindow window, int mostRanks, BiFunction<WaitingJob, HostState, Resources> room) {
            RankLayout best = null;
            for (JobQueue queue : backlog.mpiQueues()) {
                WaitingJob waiting = queue.needs.ranks() > mostRanks || dispatcher.limits.isReached(queue)
                        ? null
                        : queue.first(Long.MAX_VALUE, window);
                if (waiting != null && (best == null || waiting.precedes(best.waiting()))) {
                    RankLayout layout = layOut(queue, waiting, room);
                    best = layout == null ? best : layout;
                }
            }
            return best;
        }

        private @Nullable RankLayout layOut(
                JobQueue queue, WaitingJob waiting, BiFunction<WaitingJob, HostState, Resources> room) {
            for (Demand demand : dispatcher.builds.bestFirst(queue, group.open.get(0))) {
                Candidate candidate = new Candidate(queue, waiting, demand);
                RankLayout layout = RankLayout.of(candidate, hostsFor(candidate), host -> room.apply(waiting, host));
                if (layout != null) {
                    return layout;
                }
            }
            return null;
        }

        /** The hosts that have been failing are left out, unless the job can't do without them. */
        private List<HostState> hostsFor(Candidate candidate) {
            List<HostState> matching = new ArrayList<>(group.open);
            matching.removeIf(host -> !candidate.demand().accepts(host)
                    || !host.capacity().covers(candidate.resources())
                    || !host.quarantine.admits(candidate.queue()));
            List<HostState> sound = new ArrayList<>(matching);
            boolean anyFailing =
                    sound.removeIf(host -> !dispatcher.hosts.allows(host, candidate.queue(), candidate.waiting(), now));
            return anyFailing && RankLayout.of(candidate, sound, HostState::capacity) != null ? sound : matching;
        }

        private boolean isBarred(Candidate other, HostState host) {
            MpiReservation reserved = group.reservation;
            return reserved != null
                    && !reserved.yieldsTo(other.waiting())
                    && !reserved.roomFor(other.waiting(), host, now).covers(other.resources());
        }

        /** The part of this room that no earlier job without ranks is waiting for. */
        private Resources besideOthers(WaitingJob job, HostState host, Resources room) {
            if (room.workers() == 0 || !host.takesJobs(now)) {
                return Resources.NONE;
            }
            Candidate other = firstWithoutRanks
                    .computeIfAbsent(host, unknown -> Optional.ofNullable(placement.firstInOrder(host, now)))
                    .orElse(null);
            if (other == null || job.precedes(other.waiting()) || isBarred(other, host)) {
                return room;
            }
            return host.free().covers(other.resources())
                    ? Resources.NONE
                    : room.within(Reservation.spare(host.free(), other.resources()));
        }
    }
}
