package taskfarm.schedule;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The CPUs of one host that {@code --pin} hands out. */
final class CpuPool {
    private final List<BitSet> freeByNode = new ArrayList<>();
    private final Map<Integer, BitSet> nodeOf = new HashMap<>();

    CpuPool(List<List<Integer>> numaNodes) {
        for (List<Integer> cpus : numaNodes) {
            BitSet free = new BitSet();
            for (int cpu : cpus) {
                free.set(cpu);
                nodeOf.put(cpu, free);
            }
            freeByNode.add(free);
        }
    }

    /** From as few NUMA nodes as can be. Where workers outnumber CPUs and too few are free, none: no CPU is shared. */
    List<Integer> take(int count) {
        int free = 0;
        for (BitSet node : freeByNode) {
            free += node.cardinality();
        }
        List<Integer> taken = new ArrayList<>();
        while (free >= count && taken.size() < count) {
            BitSet node = nodeFor(count - taken.size());
            for (int cpu = node.nextSetBit(0); cpu >= 0 && taken.size() < count; cpu = node.nextSetBit(cpu)) {
                node.clear(cpu);
                taken.add(cpu);
            }
        }
        Collections.sort(taken);
        return List.copyOf(taken);
    }

    void release(List<Integer> cpus) {
        for (int cpu : cpus) {
            Objects.requireNonNull(nodeOf.get(cpu)).set(cpu);
        }
    }

    /** The fullest node that has enough, which keeps the others for wide jobs; or else the emptiest. */
    private BitSet nodeFor(int count) {
        BitSet best = freeByNode.get(0);
        for (BitSet node : freeByNode) {
            int has = node.cardinality();
            if (best.cardinality() < count ? has > best.cardinality() : has >= count && has < best.cardinality()) {
                best = node;
            }
        }
        return best;
    }
}
