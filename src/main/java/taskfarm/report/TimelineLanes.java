package taskfarm.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import taskfarm.job.Attempt;
import taskfarm.job.State;

/** The timeline's lanes: the first workers and GPUs, in order, with a bounded number of bars among them. */
final class TimelineLanes {
    static final int MOST_OF_A_KIND = 128;
    private static final int MOST_BARS = 64_000;
    private static final int MOST_BARS_IN_A_LANE = 2000;

    private final NavigableMap<Integer, Lane> workers = new TreeMap<>();
    private final NavigableMap<Gpu, Lane> gpus = new TreeMap<>(Comparator.comparing(Gpu::host)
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

    void add(Attempt attempt, Lane.Bar bar) {
        openWorkers(attempt.host(), attempt.worker(), 1);
        openGpus(attempt.host(), attempt.gpus());
        add(workers, attempt.worker(), attempt.host(), bar);
        for (String id : new LinkedHashSet<>(attempt.gpus())) {
            add(gpus, new Gpu(attempt.host(), id), attempt.host(), bar);
        }
    }

    void add(int worker, String host, Lane.Bar bar) {
        add(workers, worker, host, bar);
    }

    Map<Integer, Lane> workers() {
        return workers;
    }

    Map<Gpu, Lane> gpus() {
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

    private <K> void add(Map<K, Lane> lanes, K key, String host, Lane.Bar bar) {
        Lane lane = lanes.get(key);
        if (lane != null) {
            lane.add(bar, host, mostBarsInALane());
        }
    }

    /**
     * Adds a lane, and drops the last if there are too many. A dropped lane never returns, so each one shown is
     * complete.
     */
    private static <K> void open(NavigableMap<K, Lane> lanes, K key, String host) {
        lanes.computeIfAbsent(key, unused -> new Lane(host));
        if (lanes.size() > MOST_OF_A_KIND) {
            lanes.pollLastEntry();
        }
    }

    /** The attempts of one worker or GPU. When they are too many to draw, neighbours merge into one bar. */
    static final class Lane {

        private final String host;
        private boolean moved;
        private List<Bar> bars = new ArrayList<>();

        /**
         * One attempt, or several in a row. Times are milliseconds of {@link History}'s clock.
         *
         * @param state of several, the worst
         * @param mixed whether some of several succeeded and some didn't
         * @param serial 0 for several, as is {@code attemptId}
         */
        record Bar(long start, long end, State state, boolean mixed, int serial, long attemptId) {
            Bar plus(Bar next) {
                State worst = severity(next.state) > severity(state) ? next.state : state;
                boolean differ = mixed || next.mixed || (state == State.SUCCEEDED) != (next.state == State.SUCCEEDED);
                return new Bar(Math.min(start, next.start), Math.max(end, next.end), worst, differ, 0, 0);
            }
        }

        Lane(String host) {
            this.host = host;
        }

        /** Ranks the states, so that failures are kept wherever not everything fits. */
        private static int severity(State state) {
            if (state.isFailure()) {
                return 3;
            }
            return switch (state) {
                case NOT_STARTED, CANCELLED -> 2;
                case INTERRUPTED, RUNNING -> 1;
                default -> 0;
            };
        }

        void add(Bar bar, String barHost, int mostBars) {
            moved |= !host.equals(barHost);
            bars.add(bar);
            if (bars.size() > 2 * mostBars) {
                mergeDownTo(mostBars);
            }
        }

        /** Empty where the worker's number stood for different hosts under different masters. */
        String host() {
            return moved ? "" : host;
        }

        List<Bar> bars(int mostBars) {
            mergeDownTo(mostBars);
            return bars;
        }

        private void mergeDownTo(int mostBars) {
            if (bars.size() <= mostBars) {
                return;
            }
            bars.sort(Comparator.comparingLong(Bar::start));
            long span = bars.get(bars.size() - 1).end() - bars.get(0).start();
            for (long grain = Math.max(1, span / mostBars); bars.size() > mostBars; grain += grain / 2 + 1) {
                bars = merged(grain);
            }
        }

        private List<Bar> merged(long grain) {
            List<Bar> merged = new ArrayList<>();
            Bar open = bars.get(0);
            for (Bar bar : bars.subList(1, bars.size())) {
                if (bar.end() - open.start() <= grain) {
                    open = open.plus(bar);
                } else {
                    merged.add(open);
                    open = bar;
                }
            }
            merged.add(open);
            return merged;
        }
    }
}
