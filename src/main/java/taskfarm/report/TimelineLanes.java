package taskfarm.report;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import taskfarm.job.Attempt;

/** The timeline's lanes: the first workers and GPUs, in order, with a bounded number of bars among them. */
final class TimelineLanes {
    static final int MOST_OF_A_KIND = 128;
    private static final int MOST_BARS = 64_000;
    private static final int MOST_BARS_IN_A_LANE = 2000;

    private final NavigableMap<Integer, TimelineLane> workers = new TreeMap<>();
    private final NavigableMap<Gpu, TimelineLane> gpus = new TreeMap<>(Comparator.comparing(Gpu::host)
            .thenComparingInt(gpu -> gpu.id().length())
            .thenComparing(Gpu::id));
    private final Set<Gpu> allGpus = new HashSet<>();
    private int lastWorker;

    /** A GPU, by its index or UUID on a host. */
    record Gpu(String host, String id) {}

    void openWorkers(String host, int first, int count) {
        lastWorker = Math.max(lastWorker, first + count - 1);
        for (int worker = first; worker < first + Math.min(count, MOST_OF_A_KIND); worker++) {
            open(workers, worker, host);
        }
    }

    void openGpus(String host, Iterable<String> ids) {
        for (String id : ids) {
            Gpu gpu = new Gpu(host, id);
            if (allGpus.add(gpu)) {
                open(gpus, gpu, host);
            }
        }
    }

    void add(Attempt attempt, TimelineLane.Bar bar) {
        openWorkers(attempt.host(), attempt.worker(), 1);
        openGpus(attempt.host(), attempt.gpus());
        add(workers, attempt.worker(), attempt.host(), bar);
        for (String id : attempt.gpus()) {
            add(gpus, new Gpu(attempt.host(), id), attempt.host(), bar);
        }
    }

    Map<Integer, TimelineLane> workers() {
        return workers;
    }

    Map<Gpu, TimelineLane> gpus() {
        return gpus;
    }

    int lastWorker() {
        return lastWorker;
    }

    int allGpus() {
        return allGpus.size();
    }

    int mostBarsInALane() {
        return Math.min(MOST_BARS_IN_A_LANE, MOST_BARS / Math.max(1, workers.size() + gpus.size()));
    }

    private <K> void add(Map<K, TimelineLane> lanes, K key, String host, TimelineLane.Bar bar) {
        TimelineLane lane = lanes.get(key);
        if (lane != null) {
            lane.add(bar, host, mostBarsInALane());
        }
    }

    /** A lane that once lost its place never gets it back, so every lane that is shown is complete. */
    private static <K> void open(NavigableMap<K, TimelineLane> lanes, K key, String host) {
        lanes.computeIfAbsent(key, unused -> new TimelineLane(host));
        if (lanes.size() > MOST_OF_A_KIND) {
            lanes.pollLastEntry();
        }
    }
}
