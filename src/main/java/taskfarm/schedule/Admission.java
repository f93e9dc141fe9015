package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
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
    private final Map<String, List<JobRecord>> asideByReason = new LinkedHashMap<>();
    private final TreeMap<Long, List<JobRecord>> delayed = new TreeMap<>();
    private String lastAsked = "";
    private String lastReason = "";
    private boolean asideForTime;
    private boolean reported;
    private boolean stale;

    Admission(RunState state, Policy policy, Decisions decisions, Fleet fleet, Backlog backlog) {
        this.state = state;
        this.policy = policy;
        this.decisions = decisions;
        this.fleet = fleet;
        this.backlog = backlog;
    }

    void allHostsReported() {
        reported = true;
        stale = true;
    }

    void hostsChanged() {
        lastAsked = "";
        stale = true;
    }

    boolean isReported() {
        return reported;
    }

    Map<String, List<JobRecord>> aside() {
        return asideByReason;
    }

    /** Whether a job was set aside that a host could take until its allocation ended. */
    boolean isAnyAsideForTime() {
        return asideForTime;
    }

    Collection<List<JobRecord>> delayed() {
        return delayed.values();
    }

    void admit(JobRecord record) {
        Lane lane = backlog.laneFor(record, boundBuild(record));
        long stated = record.job.needs().memory();
        if (!reported || fleet.open().isEmpty()) {
            backlog.add(lane, record, doubled(record, lane));
        } else if (!Fleet.anyHolds(fleet.open(), lane, stated)) {
            turnAway(record, lane, stated);
        } else if (record.setbacks.doublings() == 0) {
            backlog.add(lane, record, stated);
        } else {
            backlog.add(lane, record, Math.min(doubled(record, lane), Fleet.mostMemory(fleet.open(), lane)));
        }
    }

    void admitAt(JobRecord record, long millis) {
        delayed.computeIfAbsent(millis, due -> new ArrayList<>()).add(record);
    }

    /** Returns whether hosts may have new work. */
    boolean update(long now) {
        boolean changed = stale;
        if (stale && reported && !fleet.open().isEmpty()) {
            review();
        }
        stale = false;
        while (!delayed.isEmpty() && delayed.firstKey() <= now) {
            admitAll(delayed.pollFirstEntry().getValue());
            changed = true;
        }
        return changed;
    }

    private void review() {
        List<JobRecord> doubtful = new ArrayList<>();
        for (List<JobRecord> records : asideByReason.values()) {
            doubtful.addAll(records);
        }
        asideByReason.clear();
        asideForTime = false;
        for (Lane lane : List.copyOf(backlog.lanes())) {
            doubtful.addAll(backlog.removeLargerThan(lane, Fleet.mostMemory(fleet.open(), lane)));
        }
        admitAll(doubtful);
    }

    private void admitAll(List<JobRecord> records) {
        for (JobRecord record : records) {
            admit(record);
        }
    }

    private void turnAway(JobRecord record, Lane lane, long memory) {
        if (!policy.stay() && !Fleet.anyHolds(fleet.all(), lane, memory)) {
            String reason = explain(lane, memory, fleet.all());
            decisions.record(new Event.Refused(record.job.serial(), reason));
            return;
        }
        String reason = explain(lane, memory, fleet.open());
        asideByReason.computeIfAbsent(reason, key -> new ArrayList<>()).add(record);
        for (Member member : fleet.all()) {
            asideForTime |= member.ranOut && lane.mostMemory(member) >= memory;
        }
    }

    /** One wrong default can turn away a million jobs for the same reason. */
    private String explain(Lane lane, long memory, List<Member> members) {
        String asked = lane.key + "\n" + memory + "\n" + members.size();
        if (!asked.equals(lastAsked)) {
            lastAsked = asked;
            lastReason = Mismatch.explain(lane, memory, members, policy.coresPerWorker());
        }
        return lastReason;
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
        if (record.setbacks.doublings() == 0) {
            return stated;
        }
        long builds = 0;
        for (Demand demand : lane.demands) {
            builds += demand.build.name().equals(record.build) ? demand.room.memory() : 0;
        }
        double limit = Math.scalb((double) (stated + builds), record.setbacks.doublings());
        return (long) Math.min(limit, Long.MAX_VALUE / 4.0) - builds;
    }
}
