package taskfarm.state;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.state.JobTable.RecordsBySerial;

/**
 * Groups failed jobs by cause and reason. To bound memory, there is a limit on groups, and each keeps the output of
 * only a few jobs.
 */
public final class FailureGroups {
    public static final int MOST_GROUPS = 100;
    public static final String OTHER_REASONS = "various other reasons";
    private static final int MOST_SAMPLES = 4;

    private final Map<String, Group> groups = new LinkedHashMap<>();

    void add(JobRecord record, @Nullable Attempt attempt, Outcome outcome) {
        Group group = groupFor(outcome.cause(), outcome.reason());
        group.count++;
        record.failure = group;
        record.shareReason(group.reason);
        if (group.samples.size() < MOST_SAMPLES) {
            group.samples.put(record, new Sample(attempt, outcome));
        }
    }

    void remove(JobRecord record) {
        Group group = record.failure;
        if (group == null) {
            return;
        }
        record.failure = null;
        group.samples.remove(record);
        if (--group.count == 0) {
            groups.remove(key(group.cause, group.reason));
        }
    }

    /** The largest group first. */
    List<FailureGroup> list(RecordsBySerial bySerial) {
        List<FailureGroup> list = new ArrayList<>();
        for (Group group : groups.values()) {
            if (group.samples.isEmpty()) {
                resample(group, bySerial);
            }
            JobRecord record = group.samples.keySet().iterator().next();
            Sample sample = group.samples.values().iterator().next();
            list.add(new FailureGroup(
                    group.cause, group.reason, group.count, record.job, sample.attempt(), sample.outcome()));
        }
        if (list.size() > 1) {
            list.sort(Comparator.comparingInt(FailureGroup::count).reversed());
        }
        return list;
    }

    private static void resample(Group group, RecordsBySerial bySerial) {
        for (JobRecord record : bySerial.records()) {
            if (record.failure == group) {
                group.samples.put(record, new Sample(null, Objects.requireNonNull(record.outcome())));
                return;
            }
        }
    }

    private Group groupFor(Cause cause, String reason) {
        Group group = groups.get(key(cause, reason));
        if (group == null && groups.size() >= MOST_GROUPS) {
            group = groups.get(key(cause, OTHER_REASONS));
        }
        if (group == null) {
            group = new Group(cause, groups.size() < MOST_GROUPS ? reason : OTHER_REASONS);
            groups.put(key(cause, group.reason), group);
        }
        return group;
    }

    private static String key(Cause cause, String reason) {
        return cause.name() + " " + reason;
    }

    private record Sample(@Nullable Attempt attempt, Outcome outcome) {}

    static final class Group {
        private final Cause cause;
        private final String reason;
        private final Map<JobRecord, Sample> samples = new LinkedHashMap<>();
        private int count;

        private Group(Cause cause, String reason) {
            this.cause = cause;
            this.reason = reason;
        }
    }
}
