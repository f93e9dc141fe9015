package taskfarm.schedule;

import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import taskfarm.job.Needs;
import taskfarm.job.Units;

/** Says which need keeps a job from every host, and the most that any has. */
final class Mismatch {
    private final int coresPerWorker;
    private List<Member> left;
    private boolean narrowed;
    private String reason = "";

    private Mismatch(List<Member> members, int coresPerWorker) {
        this.left = members;
        this.coresPerWorker = coresPerWorker;
    }

    /** For the job's first build. Each need is put to the hosts that met those before it. */
    static String explain(Lane lane, long memory, List<Member> members, int coresPerWorker) {
        Demand demand = lane.demands.get(0);
        Mismatch mismatch = new Mismatch(members, coresPerWorker);
        mismatch.checkSort(lane.needs);
        mismatch.checkSort(demand.build.needs());
        mismatch.checkAmounts(demand, memory + demand.room.memory());
        return mismatch.reason + (lane.demands.size() > 1 ? "; no other build fits either" : "");
    }

    private void checkSort(Needs needs) {
        require("host=" + needs.host(), member -> Demand.hasName(member.host, needs.host()), () -> "has such a name");
        require(
                "arch=" + needs.arch(),
                member -> needs.arch().isEmpty() || needs.arch().equals(member.host.arch()),
                () -> "has that architecture (" + left.get(0).host.name() + " is "
                        + left.get(0).host.arch() + ")");
        for (String flag : needs.cpuFlags()) {
            require("cpu=" + flag, member -> member.host.cpuFlags().contains(flag), () -> "has that CPU flag");
        }
        atLeast("mhz", needs.mhz(), member -> member.host.mhz(), Long::toString);
    }

    private void checkAmounts(Demand demand, long memory) {
        atLeast("gpus", demand.room.gpus(), member -> member.capacity().gpus(), Long::toString);
        atLeast(
                "cores",
                Math.max(1, demand.cores),
                member -> (long) member.capacity().workers() * coresPerWorker,
                Long::toString);
        atLeast("mem", memory, member -> member.capacity().memory(), Mismatch::size);
    }

    private void atLeast(String key, long needed, ToLongFunction<Member> has, LongFunction<String> shown) {
        require(
                key + "=" + shown.apply(needed),
                member -> has.applyAsLong(member) >= needed,
                () -> "has more than "
                        + shown.apply(left.stream().mapToLong(has).max().orElse(0)));
    }

    private void require(String need, Predicate<Member> meets, Supplier<String> lack) {
        if (!reason.isEmpty()) {
            return;
        }
        List<Member> meeting = left.stream().filter(meets).toList();
        if (meeting.isEmpty()) {
            reason = "needs " + need + ", but no host " + (narrowed ? "that meets its other needs " : "") + lack.get();
        }
        narrowed |= meeting.size() < left.size();
        left = meeting;
    }

    /** {@link Units#size} rounds up, which would name an amount that the host doesn't have. */
    private static String size(long bytes) {
        long unit = 1L << Math.max(10, (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10 * 10);
        return Units.size((long) (Math.floor(bytes * 10.0 / unit) / 10 * unit));
    }
}
