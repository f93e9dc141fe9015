package taskfarm.schedule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Build;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.Placement.Candidate;
import taskfarm.schedule.TimeLeft.TimeWindow;
import taskfarm.state.BuildSpeeds;
import taskfarm.state.BuildTrial;
import taskfarm.state.RunStatistics;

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
    private final RunStatistics statistics;
    private final int[] running;

    BuildChoice(List<Build> builds, RunStatistics statistics) {
        this.builds = builds;
        this.statistics = statistics;
        this.running = new int[builds.size()];
    }

    void count(Demand demand, int change) {
        running[demand.index] += change;
    }

    /** The lane's first job that fits into the room with any build, and the best such build. */
    @Nullable
    Candidate first(JobQueue queue, HostState host, Resources resources, TimeWindow window) {
        Candidate best = null;
        for (int i = 0; i < queue.demands.size(); i++) {
            Demand demand = queue.demands.get(i);
            long memory = isAtMax(demand) ? -1 : demand.memoryLeft(host, resources);
            WaitingJob waiting = memory < 0 ? null : queue.first(memory, window);
            if (waiting == null || (queue.demands.size() > 1 && isPassedOver(demand, queue, waiting, host))) {
                continue;
            }
            if (best == null
                    || waiting.precedes(best.waiting())
                    || (waiting.is(best.waiting()) && score(demand, host) < score(best.demand(), host))) {
                best = new Candidate(queue, waiting, demand);
            }
        }
        return best;
    }

    /** Whether the host could run the job with another build: one that the job hasn't tried, or one that works here. */
    boolean hasOther(Candidate candidate, HostState host) {
        return hasBetter(
                FAILED_THIS_JOB_AND_DOUBTFUL, candidate.demand(), candidate.queue(), candidate.waiting(), host);
    }

    private boolean isAtMax(Demand demand) {
        return demand.build.max() > 0 && running[demand.index] >= demand.build.max();
    }

    private boolean isPassedOver(Demand demand, JobQueue queue, WaitingJob waiting, HostState host) {
        int standing = standing(demand, queue, host);
        boolean probes = standing == RETIRED
                && waiting.record.attempts() == 0
                && host.record.trial(demand.build.name()).isProbeDue();
        return !probes && standing != UNTRIED && hasBetter(standing, demand, queue, waiting, host);
    }

    private static boolean hasBetter(int standing, Demand demand, JobQueue queue, WaitingJob waiting, HostState host) {
        for (Demand other : queue.demands) {
            if (other.index != demand.index
                    && other.memoryLeft(host, host.capacity()) >= waiting.memory
                    && standing(other, queue, host) < standing) {
                return true;
            }
        }
        return false;
    }

    private static int standing(Demand demand, JobQueue queue, HostState host) {
        BuildTrial trial = host.record.trial(demand.build.name());
        if (trial.isRetired()) {
            return RETIRED;
        } else if (!queue.retries.failedBuilds().contains(demand.build.name())) {
            return UNTRIED;
        }
        return trial.isDoubtful() ? FAILED_THIS_JOB_AND_DOUBTFUL : FAILED_THIS_JOB;
    }

    /** The lowest wins. */
    private double score(Demand demand, HostState host) {
        String name = demand.build.name();
        BuildTrial trial = host.record.trial(name);
        BuildSpeeds speeds = statistics.speeds(host.record);
        double expected = speeds.expected(demand.build, builds);
        if (trial.keepsFailing()) {
            return trial.isRetired() ? FIRST : LAST + trial.counts().streak();
        } else if (speeds.started(name) < Math.floor(Math.sqrt((double) speeds.timed()) / 2)) {
            return FIRST + expected;
        }
        return expected - speeds.spread() * Math.sqrt(Math.log(speeds.timed() + 1.0) / (speeds.started(name) + 1));
    }
}
