package taskfarm.schedule;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The CPUs of one host that {@code --pin} hands out: one thread of each core before any core's second. */
final class CpuPool {
    /** Indexed by NUMA node, then by core. A core is the list of its hardware threads. */
    private final List<List<List<Integer>>> coresByNode = new ArrayList<>();

    private final BitSet free = new BitSet();

    /** @param siblings the CPUs that share a core; any other CPU is a core of its own */
    CpuPool(List<List<Integer>> numaNodes, List<List<Integer>> siblings) {
        Map<Integer, List<Integer>> coreOf = new HashMap<>();
        for (List<Integer> core : siblings) {
            for (int cpu : core) {
                coreOf.put(cpu, core);
            }
        }
        for (List<Integer> cpus : numaNodes) {
            List<List<Integer>> cores = new ArrayList<>();
            for (int cpu : cpus) {
                if (!free.get(cpu)) {
                    List<Integer> core = coreOf.getOrDefault(cpu, List.of(cpu));
                    core.forEach(free::set);
                    cores.add(core);
                }
            }
            coresByNode.add(cores);
        }
    }

    /**
     * Takes CPUs from as few NUMA nodes as possible. If too few are free, as when workers outnumber CPUs, it takes
     * none, so that no CPU is given to two jobs.
     */
    List<Integer> take(int count) {
        if (free.cardinality() < count) {
            return List.of();
        }
        List<Integer> taken = new ArrayList<>();
        for (int busy = 0; taken.size() < count; ) {
            List<Integer> available = availableOnBestNode(busy, count - taken.size());
            for (int cpu : available.subList(0, Math.min(available.size(), count - taken.size()))) {
                free.clear(cpu);
                taken.add(cpu);
            }
            busy += available.isEmpty() ? 1 : 0;
        }
        Collections.sort(taken);
        return List.copyOf(taken);
    }

    void adopt(List<Integer> cpus) {
        cpus.forEach(free::clear);
    }

    void release(List<Integer> cpus) {
        cpus.forEach(free::set);
    }

    /**
     * The available CPUs of the fullest NUMA node that has enough, which keeps the other nodes free for wide jobs. If
     * no node has enough, those of the emptiest.
     */
    private List<Integer> availableOnBestNode(int busyThreads, int count) {
        List<Integer> best = List.of();
        for (List<List<Integer>> cores : coresByNode) {
            List<Integer> available = available(cores, busyThreads);
            int has = available.size();
            if (best.size() < count ? has > best.size() : has >= count && has < best.size()) {
                best = available;
            }
        }
        return best;
    }

    /** One free thread from each core that has exactly {@code busyThreads} busy ones. */
    private List<Integer> available(List<List<Integer>> cores, int busyThreads) {
        List<Integer> available = new ArrayList<>();
        for (List<Integer> core : cores) {
            int busy = 0;
            int firstFree = -1;
            for (int cpu : core) {
                if (!free.get(cpu)) {
                    busy++;
                } else if (firstFree < 0) {
                    firstFree = cpu;
                }
            }
            if (busy == busyThreads && firstFree >= 0) {
                available.add(firstFree);
            }
        }
        return available;
    }
}
