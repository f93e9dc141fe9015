package taskfarm.schedule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Build;

/**
 * Takes the build that is expected to be fastest on a host. A build that has been tried little gets the benefit of the
 * doubt, and each gets a share of attempts that shrinks with the square root of the results, so wrong guesses don't last.
 */
final class BuildChoice {
    /** Scores are logarithms of times, so these outweigh any measurement. */
    private static final double FIRST = -1000;

    private static final double LAST = 1000;

    private static final int UNTRIED = 0;
    private static final int FAILED_THIS_JOB = 1;
    private static final int FAILED_THIS_JOB_AND_DOUBTFUL = 2;
    private static final int RETIRED = 3;

    private final List<Build> builds;
    private final Experience experience;
    private final int[] running;

    BuildChoice(List<Build> builds, Experience experience) {
        this.builds = builds;
        this.experience = experience;
        this.running = new int[builds.size()];
    }

    void count(Demand demand, int change) {
        running[demand.index] += change;
    }

    /** The lane's first job that fits into the room with any build, and the best such build. */
    @Nullable
    Choice first(Lane lane, Member member, Room room, Window window) {
        Choice best = null;
        for (int i = 0; i < lane.demands.size(); i++) {
            Demand demand = lane.demands.get(i);
            long memory = isAtMax(demand) ? -1 : demand.memoryLeft(member, room);
            WaitingJob waiting = memory < 0 ? null : lane.first(memory, window);
            if (waiting == null || (lane.demands.size() > 1 && isPassedOver(demand, lane, waiting, member))) {
                continue;
            }
            if (best == null
                    || waiting.precedes(best.waiting())
                    || (waiting.is(best.waiting()) && score(demand, member) < score(best.demand(), member))) {
                best = new Choice(lane, waiting, demand);
            }
        }
        return best;
    }

    /** Whether the host could run the job with another build: one that the job hasn't tried, or one that works here. */
    boolean hasOther(Choice choice, Member member) {
        return hasBetter(FAILED_THIS_JOB_AND_DOUBTFUL, choice.demand(), choice.lane(), choice.waiting(), member);
    }

    private boolean isAtMax(Demand demand) {
        return demand.build.max() > 0 && running[demand.index] >= demand.build.max();
    }

    private boolean isPassedOver(Demand demand, Lane lane, WaitingJob waiting, Member member) {
        int standing = standing(demand, lane, member);
        boolean probes = standing == RETIRED
                && waiting.record.attempts == 0
                && member.record.trial(demand.build.name()).isProbeDue();
        return !probes && standing != UNTRIED && hasBetter(standing, demand, lane, waiting, member);
    }

    private static boolean hasBetter(int standing, Demand demand, Lane lane, WaitingJob waiting, Member member) {
        for (Demand other : lane.demands) {
            if (other.index != demand.index
                    && other.memoryLeft(member, member.capacity()) >= waiting.memory
                    && standing(other, lane, member) < standing) {
                return true;
            }
        }
        return false;
    }

    private static int standing(Demand demand, Lane lane, Member member) {
        BuildTrial trial = member.record.trial(demand.build.name());
        if (trial.isRetired()) {
            return RETIRED;
        } else if (!lane.setbacks.failedBuilds().contains(demand.build.name())) {
            return UNTRIED;
        }
        return trial.isDoubtful() ? FAILED_THIS_JOB_AND_DOUBTFUL : FAILED_THIS_JOB;
    }

    /** The lowest wins. */
    private double score(Demand demand, Member member) {
        String name = demand.build.name();
        BuildTrial trial = member.record.trial(name);
        BuildSpeeds speeds = experience.speeds(member.record);
        double expected = speeds.expected(demand.build, builds);
        if (trial.keepsFailing()) {
            return trial.isRetired() ? FIRST : LAST + trial.counts.streak;
        } else if (speeds.started(name) < Math.floor(Math.sqrt((double) speeds.timed()) / 2)) {
            return FIRST + expected;
        }
        return expected - speeds.spread() * Math.sqrt(Math.log(speeds.timed() + 1.0) / (speeds.started(name) + 1));
    }
}
