package taskfarm.schedule;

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

    final Room room;
    private final Needs job;

    Demand(Needs job, Build build, int index, int coresPerWorker) {
        this.job = job;
        this.build = build;
        this.index = index;
        int stated = Math.max(job.cores(), build.needs().cores());
        this.cores = stated == 0 && coresPerWorker > 1 ? coresPerWorker : stated;
        int workers = Math.max(1, (cores + coresPerWorker - 1) / coresPerWorker);
        this.room = new Room(
                workers,
                build.needs().memory(),
                Math.max(job.gpus(), build.needs().gpus()));
    }

    /** The most memory that the job itself may ask for within this room of this host; negative where it can't run. */
    long memoryLeft(Host host, Room within) {
        boolean fits = within.holds(room) && suits(job, host) && suits(build.needs(), host);
        return fits ? within.memory() - room.memory() : -1;
    }

    /** Whether the host is of the sort that these needs ask for, however busy it is. */
    static boolean suits(Needs needs, Host host) {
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
