package taskfarm.job;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a machine granted to the farm, which may be less than it has installed.
 *
 * @param numaNodes the ids of the CPUs that jobs may be bound to, by NUMA node
 * @param siblings those of them that share a core; the journal doesn't keep these
 * @param memory in bytes
 * @param reservedMemory the part of that which the farm itself needs there
 * @param gpus indexes or UUIDs, as they go into {@code gpuVariable}
 * @param model the CPU's model name
 * @param mhz 0 where unknown
 * @param end when its allocation ends, where that is known
 */
public record Host(
        String name,
        int cpus,
        List<List<Integer>> numaNodes,
        List<List<Integer>> siblings,
        long memory,
        long reservedMemory,
        List<String> gpus,
        String gpuVariable,
        String arch,
        String model,
        Set<String> cpuFlags,
        int mhz,
        @Nullable Instant end) {

    /** The same machine under the name, CPU count and end that a batch system gave it. */
    public Host granted(String grantedName, int grantedCpus, @Nullable Instant grantedEnd) {
        return new Host(
                grantedName,
                grantedCpus,
                numaNodes,
                siblings,
                memory,
                reservedMemory,
                gpus,
                gpuVariable,
                arch,
                model,
                cpuFlags,
                mhz,
                grantedEnd);
    }

    public Host withSiblings(List<List<Integer>> cores) {
        return new Host(
                name,
                cpus,
                numaNodes,
                cores,
                memory,
                reservedMemory,
                gpus,
                gpuVariable,
                arch,
                model,
                cpuFlags,
                mhz,
                end);
    }

    public Host withMemory(long granted, long reserved) {
        return new Host(
                name, cpus, numaNodes, siblings, granted, reserved, gpus, gpuVariable, arch, model, cpuFlags, mhz, end);
    }

    /** The same machine, ending at {@code limit} if that is earlier than its own end. */
    public Host endingBy(@Nullable Instant limit) {
        return limit == null || (end != null && end.isBefore(limit)) ? this : granted(name, cpus, limit);
    }
}
