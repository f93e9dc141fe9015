package taskfarm.schedule;

import java.util.List;
import org.jspecify.annotations.Nullable;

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
    Choice next(Member member, long now) {
        Window window = timeLeft.on(member, now);
        Choice first = first(member, member.capacity(), window, now);
        while (first == null && timeLeft.isDefied(now) && excludesAny(window)) {
            // Widening by steps takes the jobs with the best chance first.
            window = new Window(window.mostStated() * 2 + 1, true, true);
            first = first(member, member.capacity(), window, now);
        }
        if (first == null || member.free().holds(first.room())) {
            member.reservation.release();
            return first;
        }
        return insteadOf(first, member, window, now);
    }

    private boolean excludesAny(Window window) {
        return !window.admitsUnstated() || window.mostStated() < backlog.longestTime();
    }

    private @Nullable Choice insteadOf(Choice blocked, Member member, Window window, long now) {
        Choice next = first(member, member.free(), window, now);
        if (next == null) {
            return null;
        } else if (next.waiting().is(blocked.waiting())) {
            return lacksOnlyWorkersForItsGpu(blocked, member.free()) ? null : next;
        } else if (member.reservation.holdsFor(
                blocked.waiting(), member.capacity().workers())) {
            return withoutDelaying(blocked, member, window, now);
        }
        member.reservation.passedBy(next);
        return next;
    }

    /** A slower build would take each worker as it came free, and the GPU would idle for good. */
    private static boolean lacksOnlyWorkersForItsGpu(Choice blocked, Room free) {
        Room needed = blocked.room();
        return needed.gpus() > 0 && free.gpus() >= needed.gpus() && free.memory() >= needed.memory();
    }

    private @Nullable Choice withoutDelaying(Choice blocked, Member member, Window window, long now) {
        Choice beside = first(member, Reservation.spare(member.free(), blocked.room()), window, now);
        if (beside != null) {
            return beside;
        }
        Window gap = timeLeft.gapBefore(blocked, member, window, now);
        return gap == null ? null : first(member, member.free(), gap, now);
    }

    private @Nullable Choice first(Member member, Room room, Window window, long now) {
        Choice best = null;
        List<Lane> lanes = backlog.lanes();
        for (int i = 0; i < lanes.size(); i++) {
            Lane lane = lanes.get(i);
            Choice choice = member.quarantine.admits(lane) ? builds.first(lane, member, room, window) : null;
            if (choice != null
                    && (best == null || choice.waiting().precedes(best.waiting()))
                    && hosts.allows(member, lane, choice.waiting(), now)) {
                best = choice;
            }
        }
        return best;
    }
}
