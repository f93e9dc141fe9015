package taskfarm.schedule;

import java.util.BitSet;
import java.util.Locale;
import taskfarm.job.Build;
import taskfarm.job.Host;
import taskfarm.job.Needs;
import taskfarm.os.Glob;

/**
 * The combined needs of a job and one build. The job's own {@code mem=} is left out, because it differs among the jobs
 * of a {@link JobQueue}, which share this object.
 */
final class Demand {
    final Build build;
    /** The build's index in the command template's list of builds. */
    final int index;
    /** 0 where neither the job, the build nor the allocation states a number. */
    final int cores;

    final Resources resources;
    private final Needs job;
    private final boolean takesAnyHost;

    /**
     * With {@code matching}, a cache by {@link HostState#index} of which hosts match. A list with a {@code host=} for
     * each of 500 hosts would otherwise match 500 patterns for each decision.
     */
    private final BitSet checked = new BitSet(0);

    private final BitSet matching = new BitSet(0);

    Demand(Needs job, Build build, int index, int coresPerWorker) {
        this.job = job;
        this.build = build;
        this.index = index;
        this.takesAnyHost = takesAnyHost(job) && takesAnyHost(build.needs());
        int stated = Math.max(job.cores(), build.needs().cores());
        this.cores = stated == 0 && (coresPerWorker > 1 || job.ranks() > 0) ? coresPerWorker : stated;
        int workers = Math.max(1, (cores + coresPerWorker - 1) / coresPerWorker);
        long gpus = Math.max(millionths(job), millionths(build.needs()));
        this.resources = new Resources(
                workers, build.needs().memory(), (int) (gpus / Needs.WHOLE_GPU), (int) (gpus % Needs.WHOLE_GPU));
    }

    /** What a job, or each of its ranks, takes with this {@code mem=}. */
    Resources with(long memory) {
        return memory == 0 ? resources : resources.plus(new Resources(0, memory, 0, 0));
    }

    /** Whether the host is of the sort that the job and the build ask for. */
    boolean accepts(HostState host) {
        return takesAnyHost || matches(host);
    }

    /** The largest {@code mem=} with which a job fits into these resources of the host; negative where none fits. */
    long memoryLeft(HostState host, Resources within) {
        boolean fits = within.covers(resources) && accepts(host);
        return fits ? within.memory() - resources.memory() : -1;
    }

    static boolean takesAnyHost(Needs needs) {
        return needs.host().isEmpty()
                && needs.arch().isEmpty()
                && needs.cpuFlags().isEmpty()
                && needs.mhz() == 0;
    }

    private static long millionths(Needs needs) {
        return needs.gpuShare() > 0 ? needs.gpuShare() : (long) needs.gpus() * Needs.WHOLE_GPU;
    }

    private boolean matches(HostState host) {
        if (!checked.get(host.index)) {
            checked.set(host.index);
            matching.set(host.index, matches(job, host.hardware) && matches(build.needs(), host.hardware));
        }
        return matching.get(host.index);
    }

    /** Whether the host is of the sort that these needs ask for, however busy it is. */
    private static boolean matches(Needs needs, Host host) {
        return hasName(host, needs.host())
                && (needs.arch().isEmpty() || needs.arch().equals(host.arch()))
                && (needs.cpuFlags().isEmpty() || host.cpuFlags().containsAll(needs.cpuFlags()))
                && host.mhz() >= needs.mhz();
    }

    /** The pattern {@code node7} also matches {@code node7.cluster.org}. Letter case is ignored, as in DNS. */
    static boolean hasName(Host host, String glob) {
        if (glob.isEmpty()) {
            return true;
        }
        String pattern = glob.toLowerCase(Locale.ROOT);
        String name = host.name().toLowerCase(Locale.ROOT);
        return Glob.matches(pattern, name) || Glob.matches(pattern + ".*", name);
    }
}
