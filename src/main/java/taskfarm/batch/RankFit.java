package taskfarm.batch;

import java.util.List;
import taskfarm.job.Needs;

/** Whether hosts that are known only by the batch system's word can hold an MPI job. */
public final class RankFit {
    private RankFit() {}

    /** How many of the job's ranks a host holds, or how many such jobs where it has no ranks. Memory that isn't known is taken to be enough. */
    public static long onHost(Needs needs, int cpus, long memory, int gpus) {
        long count = cpus / Math.max(1, needs.cores());
        count = needs.memory() == 0 || memory == 0 ? count : Math.min(count, memory / needs.memory());
        if (needs.gpus() == 0) {
            return count;
        }
        // Where the GPUs aren't known, a host is counted on for as many as one job needs.
        long known = gpus == 0 ? needs.gpus() : gpus;
        return Math.min(
                count, needs.gpuShare() == 0 ? known / needs.gpus() : known * (Needs.WHOLE_GPU / needs.gpuShare()));
    }

    /** Why the job can't run on these hosts; empty where it can, has no ranks, or the size of a host isn't known. */
    public static String whyNot(Needs needs, List<Grant> hosts) {
        long most = 0;
        for (Grant host : hosts) {
            // A farm finds a host's GPUs by itself where the batch system doesn't count them.
            most += host.cpus() == 0
                    ? needs.ranks()
                    : onHost(
                            needs,
                            host.cpus(),
                            host.memory(),
                            host.gpus() == 0 ? needs.ranks() * needs.gpus() : host.gpus());
        }
        return most >= needs.ranks()
                ? ""
                : "it needs ranks=" + needs.ranks() + ", but "
                        + (hosts.size() == 1 ? "one such host holds" : hosts.size() + " such hosts hold") + " at most "
                        + most + " with its cores=, mem= and gpus=, which count for each rank";
    }
}
