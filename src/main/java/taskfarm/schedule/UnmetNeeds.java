package taskfarm.schedule;

import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import taskfarm.job.Needs;
import taskfarm.os.Units;

/** Explains why no host can take a job: the first need that none meets, and the most that any host offers. */
final class UnmetNeeds {
    private final int coresPerWorker;
    private List<HostState> remaining;
    private boolean narrowed;
    private String reason = "";

    private UnmetNeeds(List<HostState> hosts, int coresPerWorker) {
        this.remaining = hosts;
        this.coresPerWorker = coresPerWorker;
    }

    /** Explains it for the job's first build. Each need is checked on the hosts that met the earlier ones. */
    static String explain(JobQueue queue, long memory, List<HostState> hosts, int coresPerWorker) {
        Demand demand = queue.demands.get(0);
        UnmetNeeds unmet = new UnmetNeeds(hosts, coresPerWorker);
        unmet.checkKind(queue.needs);
        unmet.checkKind(demand.build.needs());
        unmet.checkAmounts(demand, memory + demand.resources.memory(), queue.needs.ranks() > 0);
        unmet.checkRanks(queue.needs.ranks(), demand, memory);
        return unmet.reason + (queue.demands.size() > 1 ? "; no other build fits either" : "");
    }

    private void checkKind(Needs needs) {
        require("host=" + needs.host(), host -> Demand.hasName(host.hardware, needs.host()), () -> "has such a name");
        require(
                "arch=" + needs.arch(),
                host -> needs.arch().isEmpty() || needs.arch().equals(host.hardware.arch()),
                () -> "has that architecture (" + remaining.get(0).hardware.name() + " is "
                        + remaining.get(0).hardware.arch() + ")");
        for (String flag : needs.cpuFlags()) {
            require("cpu=" + flag, host -> host.hardware.cpuFlags().contains(flag), () -> "has that CPU flag");
        }
        atLeast("mhz", needs.mhz(), host -> host.hardware.mhz(), Long::toString);
    }

    private void checkRanks(int ranks, Demand demand, long memory) {
        if (reason.isEmpty()) {
            reason = "needs ranks=" + ranks + ", but the hosts of one allocation hold at most "
                    + HostGroup.mostRanks(remaining, demand, memory)
                    + " with its cores=, mem= and gpus=, which count for each rank";
        }
    }

    private void checkAmounts(Demand demand, long memory, boolean isMpiJob) {
        int share = demand.resources.gpuShare();
        require(
                "gpus=" + Needs.gpusAsText(1, share),
                host -> share == 0 || host.capacity().gpus() > 0,
                () -> "has a GPU");
        atLeast("gpus", demand.resources.gpus(), host -> host.capacity().gpus(), Long::toString);
        boolean fitSoFar = reason.isEmpty();
        atLeast(
                "cores",
                Math.max(1, demand.cores),
                host -> (long) host.capacity().workers() * coresPerWorker,
                Long::toString);
        if (fitSoFar && !reason.isEmpty() && !isMpiJob) {
            reason += "; if it is an MPI job, which may span hosts, write ranks=" + demand.cores + " in place of that";
        }
        atLeast("mem", memory, host -> host.capacity().memory(), UnmetNeeds::size);
    }

    private void atLeast(String key, long needed, ToLongFunction<HostState> has, LongFunction<String> shown) {
        require(
                key + "=" + shown.apply(needed),
                host -> has.applyAsLong(host) >= needed,
                () -> "has more than "
                        + shown.apply(remaining.stream().mapToLong(has).max().orElse(0)));
    }

    private void require(String need, Predicate<HostState> meets, Supplier<String> lack) {
        if (!reason.isEmpty()) {
            return;
        }
        List<HostState> meeting = remaining.stream().filter(meets).toList();
        if (meeting.isEmpty()) {
            reason = "needs " + need + ", but no host " + (narrowed ? "that meets its other needs " : "") + lack.get();
        }
        narrowed |= meeting.size() < remaining.size();
        remaining = meeting;
    }

    /** {@link Units#size} rounds up, which would name an amount that the host doesn't have. */
    private static String size(long bytes) {
        long unit = 1L << Math.max(10, (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10 * 10);
        return Units.size((long) (Math.floor(bytes * 10.0 / unit) / 10 * unit));
    }
}
