package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import taskfarm.job.Event;

/**
 * The way into the backlog. A job that no host can ever take is refused; one that no host can take at present is set
 * aside until a host joins, and one that must not start yet until its time.
 */
final class Admission {
    private final RunState state;
    private final Policy policy;
    private final Decisions decisions;
    private final Fleet fleet;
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

    Admission(RunState state, Policy policy, Decisions decisions, Fleet fleet, Backlog backlog) {
        this.state = state;
        this.policy = policy;
        this.decisions = decisions;
        this.fleet = fleet;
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

    List<Lane> aside() {
        return aside.lanes();
    }

    /** Whether a job is aside that a host could take until its allocation ended. */
    boolean isAnyAsideForTime() {
        return fleet.ever().stream().anyMatch(member -> member.ranOut && aside.hasAny(member, Window.ENDLESS));
    }

    Collection<List<JobRecord>> delayed() {
        return delayed.values();
    }

    void admit(JobRecord record) {
        Lane lane = backlog.laneFor(record, boundBuild(record));
        long most = knowsHosts() ? reach(lane).now() : Long.MAX_VALUE;
        long stated = record.job.needs().memory();
        if (stated <= most) {
            backlog.add(
                    lane, record, record.setbacks.doublings() == 0 ? stated : Math.min(doubled(record, lane), most));
        } else if (isRefused(lane, stated)) {
            decisions.record(new Event.Refused(record.job.serial(), whyNot(lane, stated)));
        } else {
            aside.add(aside.laneFor(record, boundBuild(record)), record, stated);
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
    String whyNot(Lane lane, long memory) {
        return reach(lane).reasons().computeIfAbsent(memory, unexplained -> {
            List<Member> members = isRefused(lane, memory) ? fleet.ever() : fleet.open();
            return Mismatch.explain(lane, memory, members, policy.coresPerWorker());
        });
    }

    private boolean knowsHosts() {
        return reported && !fleet.open().isEmpty();
    }

    private boolean isRefused(Lane lane, long memory) {
        return !policy.stay() && memory > reach(lane).ever();
    }

    private Reach reach(Lane lane) {
        Reach reach = reaches.get(lane.key);
        if (reach == null) {
            long now = lane.mostMemory(fleet.open());
            reach = new Reach(now, policy.stay() ? now : lane.mostMemory(fleet.ever()), new HashMap<>());
            reaches.put(lane.key, reach);
        }
        return reach;
    }

    /** Only the jobs that a change of hosts bears on are moved. */
    private void review() {
        List<JobRecord> moved = new ArrayList<>();
        for (Lane lane : List.copyOf(aside.lanes())) {
            moved.addAll(aside.removeUpTo(lane, reach(lane).now()));
        }
        for (Lane lane : List.copyOf(backlog.lanes())) {
            moved.addAll(backlog.removeLargerThan(lane, reach(lane).now()));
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
        boolean broken = record.setbacks.failedBuilds().contains(record.build)
                && !record.setbacks.continues()
                && state.experience().host(record.host).trial(record.build).isRetired();
        return broken ? "" : record.build;
    }

    /** The job's own part of a limit that has doubled, its build's part included, each time that it was outgrown. */
    private static long doubled(JobRecord record, Lane lane) {
        long stated = record.job.needs().memory();
        long builds = 0;
        for (Demand demand : lane.demands) {
            builds += demand.build.name().equals(record.build) ? demand.room.memory() : 0;
        }
        double limit = Math.scalb((double) (stated + builds), record.setbacks.doublings());
        return (long) Math.min(limit, Long.MAX_VALUE / 4.0) - builds;
    }
}
