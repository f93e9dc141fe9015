package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.Needs;

/** The GPUs of one host, which jobs take whole or in shares that never add up to more than one. */
final class GpuPool {
    private final List<String> unused;
    private final Map<String, Integer> leftOnShared = new LinkedHashMap<>();

    GpuPool(List<String> gpus) {
        unused = new ArrayList<>(gpus);
    }

    int unused() {
        return unused.size();
    }

    int largestShareLeft() {
        return leftOnShared.isEmpty() ? 0 : Collections.max(leftOnShared.values());
    }

    /**
     * Returns whole GPUs, or the GPU of each rank's share.
     *
     * @param packs whether a share goes to the fullest GPU that has room, and not to the emptiest
     */
    List<String> take(Resources each, int ranks, boolean packs) {
        if (each.gpus() + each.gpuShare() == 0) {
            return List.of();
        }
        List<String> taken = new ArrayList<>();
        for (int i = 0; i < ranks * Math.max(1, each.gpus()); i++) {
            taken.add(each.gpuShare() == 0 ? unused.remove(0) : takeShare(each.gpuShare(), packs));
        }
        return List.copyOf(taken);
    }

    void adopt(List<String> gpus, int share) {
        for (String gpu : gpus) {
            unused.remove(gpu);
            if (share > 0) {
                leftOnShared.put(gpu, leftOnShared.getOrDefault(gpu, Needs.WHOLE_GPU) - share);
            }
        }
    }

    void release(List<String> gpus, int share) {
        for (int i = 0; i < gpus.size(); i++) {
            String gpu = gpus.get(i);
            if (share == 0 || leftOnShared.merge(gpu, share, Integer::sum) == Needs.WHOLE_GPU) {
                leftOnShared.remove(gpu);
                unused.add(gpu);
            }
        }
    }

    private String takeShare(int share, boolean packs) {
        Comparator<Map.Entry<String, Integer>> fullestFirst = Map.Entry.comparingByValue();
        String gpu = leftOnShared.entrySet().stream()
                .filter(left -> left.getValue() >= share && (packs || unused.isEmpty()))
                .min(packs ? fullestFirst : fullestFirst.reversed())
                .map(Map.Entry::getKey)
                .orElseGet(() -> unused.remove(0));
        leftOnShared.put(gpu, leftOnShared.getOrDefault(gpu, Needs.WHOLE_GPU) - share);
        return gpu;
    }
}
