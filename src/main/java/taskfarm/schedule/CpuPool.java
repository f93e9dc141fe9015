package taskfarm.schedule;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The CPUs of one host that {@code --pin} hands out: one thread of each core before any core's second. */
final class CpuPool {
    /** For each NUMA node its cores, each as its threads. */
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

    /** From as few NUMA nodes as can be. Where workers outnumber CPUs and too few are free, none: no CPU is shared. */
    List<Integer> take(int count) {
        if (free.cardinality() < count) {
            return List.of();
        }
        List<Integer> taken = new ArrayList<>();
        for (int busy = 0; taken.size() < count; ) {
            List<Integer> offered = bestOffer(busy, count - taken.size());
            for (int cpu : offered.subList(0, Math.min(offered.size(), count - taken.size()))) {
                free.clear(cpu);
                taken.add(cpu);
            }
            busy += offered.isEmpty() ? 1 : 0;
        }
        Collections.sort(taken);
        return List.copyOf(taken);
    }

    void release(List<Integer> cpus) {
        cpus.forEach(free::set);
    }

    /** That of the fullest node that has enough, which keeps the others for wide jobs; or else that of the emptiest. */
    private List<Integer> bestOffer(int busyThreads, int count) {
        List<Integer> best = List.of();
        for (List<List<Integer>> cores : coresByNode) {
            List<Integer> offer = offer(cores, busyThreads);
            int has = offer.size();
            if (best.size() < count ? has > best.size() : has >= count && has < best.size()) {
                best = offer;
            }
        }
        return best;
    }

    /** One free thread of each core on which just so many are busy. */
    private List<Integer> offer(List<List<Integer>> cores, int busyThreads) {
        List<Integer> offer = new ArrayList<>();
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
                offer.add(firstFree);
            }
        }
        return offer;
    }
}
