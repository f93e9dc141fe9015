package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.Build;
import taskfarm.job.Needs;

/** The jobs that wait for a host, in lanes. A decision looks at each lane, and never at each job. */
final class Backlog {
    private final Map<String, Lane> byKey = new HashMap<>();
    private final List<Lane> lanes = new ArrayList<>();
    private final List<Build> builds;
    private final int coresPerWorker;
    private long longestTime;

    Backlog(List<Build> builds, int coresPerWorker) {
        this.builds = builds;
        this.coresPerWorker = Math.max(1, coresPerWorker);
    }

    /** An empty one for the same builds. */
    Backlog another() {
        return new Backlog(builds, coresPerWorker);
    }

    /** The order in which to add many jobs: a million enter a tree several times as fast when they come sorted. */
    static List<JobRecord> longestFirst(List<JobRecord> records) {
        long[] keys = new long[records.size()];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = (-Math.min(WaitingJob.timeOf(records.get(i)), Integer.MAX_VALUE) << Integer.SIZE) | i;
        }
        Arrays.sort(keys);
        List<JobRecord> sorted = new ArrayList<>(keys.length);
        for (long key : keys) {
            sorted.add(records.get((int) key));
        }
        return sorted;
    }

    /** None of them is empty. */
    List<Lane> lanes() {
        return lanes;
    }

    boolean isEmpty() {
        return lanes.isEmpty();
    }

    /** Whether the host, once idle, could take any job that is within the window. */
    boolean hasAny(Member member, Window window) {
        for (Lane lane : lanes) {
            if (lane.first(lane.mostMemory(member), window) != null) {
                return true;
            }
        }
        return false;
    }

    /** The longest {@code time=} that was ever added, in milliseconds. */
    long longestTime() {
        return longestTime;
    }

    /** The lane for a job that is bound to this build, or to none where the name is empty. */
    Lane laneFor(JobRecord record, String build) {
        Needs needs = record.job.needs();
        String key = key(needs, record.setbacks, build);
        Lane lane = byKey.get(key);
        return lane != null ? lane : new Lane(key, needs, record.setbacks, demands(needs, build));
    }

    void add(Lane lane, JobRecord record, long memory) {
        if (lane.size() == 0) {
            byKey.put(lane.key, lane);
            lanes.add(lane);
        }
        lane.add(record, memory);
        longestTime = Math.max(longestTime, WaitingJob.timeOf(record));
    }

    void remove(Lane lane, WaitingJob waiting) {
        lane.remove(waiting);
        dropIfEmpty(lane);
    }

    List<JobRecord> removeLargerThan(Lane lane, long memory) {
        List<JobRecord> removed = lane.removeLargerThan(memory);
        dropIfEmpty(lane);
        return removed;
    }

    List<JobRecord> removeUpTo(Lane lane, long memory) {
        List<JobRecord> removed = new ArrayList<>();
        for (WaitingJob next; (next = lane.first(memory, Window.ENDLESS)) != null; ) {
            lane.remove(next);
            removed.add(next.record);
        }
        dropIfEmpty(lane);
        return removed;
    }

    private void dropIfEmpty(Lane lane) {
        if (lane.size() == 0) {
            byKey.remove(lane.key);
            lanes.remove(lane);
        }
    }

    private List<Demand> demands(Needs needs, String only) {
        List<Demand> demands = new ArrayList<>();
        for (int i = 0; i < builds.size(); i++) {
            if (only.isEmpty() || only.equals(builds.get(i).name())) {
                demands.add(new Demand(needs, builds.get(i), i, coresPerWorker));
            }
        }
        return demands.isEmpty() ? demands(needs, "") : demands;
    }

    /** A string, because the first hash of a record costs a run's start-up tens of milliseconds. */
    private static String key(Needs needs, Setbacks setbacks, String build) {

        boolean noHistory = setbacks.failedOn().isEmpty() && setbacks.hostsLost() == 0 && build.isEmpty();
        if (noHistory && Demand.takesAnyHost(needs) && (needs.cores() | needs.gpus() | needs.checkpoint()) == 0) {
            return "";
        }
        return needs.cores() + "\n" + needs.gpus() + "\n" + needs.mhz() + "\n" + needs.checkpoint() + "\n"
                + needs.host() + "\n" + needs.arch() + "\n" + String.join(",", needs.cpuFlags()) + "\n"
                + setbacks.hostsLost() + "\n" + setbacks.failedOn() + "\n" + build + "\n"
                + String.join("\n", setbacks.failedBuilds());
    }
}
