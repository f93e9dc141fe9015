package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Build;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.WalltimeFilter.TimeWindow;
import taskfarm.state.BuildHealth;
import taskfarm.state.BuildSpeeds;
import taskfarm.state.RunStatistics;

/**
 * Chooses the build that is expected to be fastest on a host. So that a wrong guess doesn't last, a build with few
 * attempts is rated optimistically, and each build gets a minimum of attempts that grows with the square root of the
 * number of results.
 */
final class BuildSelector {
    /** Added to a score to put a build first or last. Scores are logarithms of times, so no measurement comes near. */
    private static final double FIRST = -1000;

    private static final double LAST = 1000;

    private static final int UNTRIED = 0;
    private static final int FAILED_THIS_JOB = 1;
    private static final int FAILED_THIS_JOB_AND_DOUBTFUL = 2;
    private static final int RETIRED = 3;

    private final List<Build> builds;
    private final RunStatistics statistics;
    private final int[] running;

    BuildSelector(List<Build> builds, RunStatistics statistics) {
        this.builds = builds;
        this.statistics = statistics;
        this.running = new int[builds.size()];
    }

    void count(Demand demand, int change) {
        running[demand.index] += change;
    }

    /** The queue's first job that fits into these resources with any build, and the best such build. */
    @Nullable
    Candidate first(JobQueue queue, HostState host, Resources resources, TimeWindow window) {
        Candidate best = null;
        for (int i = 0; i < queue.demands.size(); i++) {
            Demand demand = queue.demands.get(i);
            long memory = isAtMax(demand) ? -1 : demand.memoryLeft(host, resources);
            WaitingJob waiting = memory < 0 ? null : queue.first(memory, window);
            if (waiting == null || (queue.demands.size() > 1 && isOutranked(demand, queue, waiting, host))) {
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

    /** The builds that an MPI job may use now, as this one of its hosts would rate them. */
    List<Demand> bestFirst(JobQueue queue, HostState host) {
        List<Demand> demands = new ArrayList<>(queue.demands);
        demands.removeIf(this::isAtMax);
        demands.sort(Comparator.comparingInt((Demand demand) -> rank(demand, queue, host))
                .thenComparingDouble(demand -> score(demand, host)));
        return demands;
    }

    /** Whether the host could run the job with another build: one that the job hasn't tried, or one that works here. */
    boolean hasOther(Candidate candidate, HostState host) {
        return hasBetter(
                FAILED_THIS_JOB_AND_DOUBTFUL, candidate.demand(), candidate.queue(), candidate.waiting(), host);
    }

    private boolean isAtMax(Demand demand) {
        return demand.build.max() > 0 && running[demand.index] >= demand.build.max();
    }

    private boolean isOutranked(Demand demand, JobQueue queue, WaitingJob waiting, HostState host) {
        int rank = rank(demand, queue, host);
        boolean probes = rank == RETIRED
                && waiting.record.attempts() == 0
                && host.record.buildHealth(demand.build.name()).isProbeDue();
        return !probes && rank != UNTRIED && hasBetter(rank, demand, queue, waiting, host);
    }

    private static boolean hasBetter(int rank, Demand demand, JobQueue queue, WaitingJob waiting, HostState host) {
        for (Demand other : queue.demands) {
            if (other.index != demand.index
                    && other.memoryLeft(host, host.capacity()) >= waiting.memory
                    && rank(other, queue, host) < rank) {
                return true;
            }
        }
        return false;
    }

    /** Ranks a build by its failures with this queue's jobs and on this host. Lower is better. */
    private static int rank(Demand demand, JobQueue queue, HostState host) {
        BuildHealth health = host.record.buildHealth(demand.build.name());
        if (health.isRetired()) {
            return RETIRED;
        } else if (!queue.retries.failedBuilds().contains(demand.build.name())) {
            return UNTRIED;
        }
        return health.isDoubtful() ? FAILED_THIS_JOB_AND_DOUBTFUL : FAILED_THIS_JOB;
    }

    /**
     * The build with the lowest score is chosen. A retired build is scored only when it is due for a probe or no better
     * one fits, so it comes first.
     */
    private double score(Demand demand, HostState host) {
        String name = demand.build.name();
        BuildHealth health = host.record.buildHealth(name);
        BuildSpeeds speeds = statistics.speeds(host.record);
        double expected = speeds.expected(demand.build, builds);
        if (health.keepsFailing()) {
            return health.isRetired() ? FIRST : LAST + health.counts().streak();
        } else if (speeds.started(name) < Math.floor(Math.sqrt((double) speeds.timed()) / 2)) {
            return FIRST + expected;
        }
        return expected - speeds.spread() * Math.sqrt(Math.log(speeds.timed() + 1.0) / (speeds.started(name) + 1));
    }
}
