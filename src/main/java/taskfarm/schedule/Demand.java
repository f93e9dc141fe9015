package taskfarm.schedule;

import java.util.BitSet;
import taskfarm.job.Build;
import taskfarm.job.Host;
import taskfarm.job.Needs;

/** What a job asks of a host when it runs with one build: the needs of both, less the job's own memory. */
final class Demand {
    final Build build;
    /** The build's place in the recipe. */
    final int index;
    /** 0 where nobody states any. */
    final int cores;

    final Resources resources;
    private final Needs job;
    private final boolean takesAnyHost;

    /** By {@link HostState#index}. A list with a {@code host=} for each of 500 hosts asks 500 times for each decision. */
    private final BitSet asked = new BitSet(0);

    private final BitSet suited = new BitSet(0);

    Demand(Needs job, Build build, int index, int coresPerWorker) {
        this.job = job;
        this.build = build;
        this.index = index;
        this.takesAnyHost = takesAnyHost(job) && takesAnyHost(build.needs());
        int stated = Math.max(job.cores(), build.needs().cores());
        this.cores = stated == 0 && coresPerWorker > 1 ? coresPerWorker : stated;
        int workers = Math.max(1, (cores + coresPerWorker - 1) / coresPerWorker);
        this.resources = new Resources(
                workers,
                build.needs().memory(),
                Math.max(job.gpus(), build.needs().gpus()));
    }

    /** The most memory that the job itself may ask for within this room of this host; negative where it can't run. */
    long memoryLeft(HostState host, Resources within) {
        boolean fits = within.holds(resources) && (takesAnyHost || suits(host));
        return fits ? within.memory() - resources.memory() : -1;
    }

    static boolean takesAnyHost(Needs needs) {
        return needs.host().isEmpty()
                && needs.arch().isEmpty()
                && needs.cpuFlags().isEmpty()
                && needs.mhz() == 0;
    }

    private boolean suits(HostState host) {
        if (!asked.get(host.index)) {
            asked.set(host.index);
            suited.set(host.index, suits(job, host.hardware) && suits(build.needs(), host.hardware));
        }
        return suited.get(host.index);
    }

    /** Whether the host is of the sort that these needs ask for, however busy it is. */
    private static boolean suits(Needs needs, Host host) {
        return hasName(host, needs.host())
                && (needs.arch().isEmpty() || needs.arch().equals(host.arch()))
                && (needs.cpuFlags().isEmpty() || host.cpuFlags().containsAll(needs.cpuFlags()))
                && host.mhz() >= needs.mhz();
    }

    /** {@code node7} names {@code node7.cluster.org} too. */
    static boolean hasName(Host host, String glob) {
        return glob.isEmpty() || Glob.matches(glob, host.name()) || Glob.matches(glob + ".*", host.name());
    }
}
