package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import taskfarm.job.Event;
import taskfarm.schedule.TimeLeft.TimeWindow;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * The way into the backlog. A job that no host can ever take is refused; one that no host can take at present is set
 * aside until a host joins, and one that must not start yet until its time.
 */
final class Admission {
    private final RunState state;
    private final Policy policy;
    private final Decisions decisions;
    private final HostPool pool;
    private final Backlog backlog;
    private final Backlog aside;
    private final TreeMap<Long, List<JobRecord>> delayed = new TreeMap<>();

    /** By lane, until a host comes or goes: one wrong default can turn a million jobs away from 500 hosts. */
    private final Map<String, Reach> reaches = new HashMap<>();

    private boolean reported;
    private boolean stale;

    /**
     * The largest {@code mem=} that a lane's jobs can get; negative where they can't run at all.
     *
     * @param now of a host that takes jobs
     * @param ever of one that has gone, too
     * @param reasons why not, by each larger amount that was asked for
     */
    private record Reach(long now, long ever, Map<Long, String> reasons) {}

    Admission(RunState state, Policy policy, Decisions decisions, HostPool pool, Backlog backlog) {
        this.state = state;
        this.policy = policy;
        this.decisions = decisions;
        this.pool = pool;
        this.backlog = backlog;
        this.aside = backlog.another();
    }

    void allHostsReported() {
        reported = true;
        stale = true;
    }

    void hostsChanged() {
        reaches.clear();
        stale = true;
    }

    boolean isReported() {
        return reported;
    }

    List<JobQueue> aside() {
        return aside.queues();
    }

    /** Whether a job is aside that a host could take until its allocation ended. */
    boolean isAnyAsideForTime() {
        return pool.ever().stream().anyMatch(host -> host.ranOut && aside.hasAny(host, TimeWindow.ENDLESS));
    }

    Collection<List<JobRecord>> delayed() {
        return delayed.values();
    }

    void admit(JobRecord record) {
        JobQueue queue = backlog.queueFor(record, boundBuild(record));
        long most = knowsHosts() ? reach(queue).now() : Long.MAX_VALUE;
        long stated = record.job().needs().memory();
        if (stated <= most) {
            backlog.add(
                    queue, record, record.retries().doublings() == 0 ? stated : Math.min(doubled(record, queue), most));
        } else if (isRefused(queue, stated)) {
            decisions.record(new Event.Refused(record.job().serial(), whyNot(queue, stated)));
        } else {
            aside.add(aside.queueFor(record, boundBuild(record)), record, stated);
        }
    }

    void admitAt(JobRecord record, long millis) {
        delayed.computeIfAbsent(millis, due -> new ArrayList<>()).add(record);
    }

    /** Returns whether hosts may have new work. */
    boolean update(long now) {
        boolean changed = stale;
        if (stale && knowsHosts()) {
            review();
        }
        stale = false;
        while (!delayed.isEmpty() && delayed.firstKey() <= now) {
            admitAll(delayed.pollFirstEntry().getValue());
            changed = true;
        }
        return changed;
    }

    /** For a job that is refused or aside, while some host takes jobs. */
    String whyNot(JobQueue queue, long memory) {
        return reach(queue).reasons().computeIfAbsent(memory, unexplained -> {
            List<HostState> hosts = isRefused(queue, memory) ? pool.ever() : pool.open();
            return UnmetNeeds.explain(queue, memory, hosts, policy.coresPerWorker());
        });
    }

    private boolean knowsHosts() {
        return reported && !pool.open().isEmpty();
    }

    private boolean isRefused(JobQueue queue, long memory) {
        return !policy.stay() && memory > reach(queue).ever();
    }

    private Reach reach(JobQueue queue) {
        Reach reach = reaches.get(queue.key);
        if (reach == null) {
            long now = queue.mostMemory(pool.open());
            reach = new Reach(now, policy.stay() ? now : queue.mostMemory(pool.ever()), new HashMap<>());
            reaches.put(queue.key, reach);
        }
        return reach;
    }

    /** Only the jobs that a change of hosts bears on are moved. */
    private void review() {
        List<JobRecord> moved = new ArrayList<>();
        for (JobQueue queue : List.copyOf(aside.queues())) {
            moved.addAll(aside.removeUpTo(queue, reach(queue).now()));
        }
        for (JobQueue queue : List.copyOf(backlog.queues())) {
            moved.addAll(backlog.removeLargerThan(queue, reach(queue).now()));
        }
        admitAll(moved);
    }

    private void admitAll(List<JobRecord> records) {
        for (JobRecord record : records) {
            admit(record);
        }
    }

    /** Under {@code --same-build}, that of its last attempt, unless the job failed because that one is broken. */
    private String boundBuild(JobRecord record) {
        if (!policy.sameBuild()) {
            return "";
        }
        boolean broken = record.retries().failedBuilds().contains(record.build())
                && !record.retries().continues()
                && state.statistics().host(record.host()).trial(record.build()).isRetired();
        return broken ? "" : record.build();
    }

    /** The job's own part of a limit that has doubled, its build's part included, each time that it was outgrown. */
    private static long doubled(JobRecord record, JobQueue queue) {
        long stated = record.job().needs().memory();
        long builds = 0;
        for (Demand demand : queue.demands) {
            builds += demand.build.name().equals(record.build()) ? demand.resources.memory() : 0;
        }
        double limit = Math.scalb((double) (stated + builds), record.retries().doublings());
        return (long) Math.min(limit, Long.MAX_VALUE / 4.0) - builds;
    }
}
