package taskfarm.state;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.Ranges;

/**
 * Groups failed jobs by cause, reason and {@link FailureMessage}. To bound memory, there is a limit on groups, and each keeps the output of
 * only a few jobs.
 */
public final class FailureGroups {
    public static final int MOST_GROUPS = 100;
    public static final String OTHER_REASONS = "various other reasons";
    /** Messages may fill only so many groups, which leaves room for other reasons. */
    private static final int MOST_WITH_MESSAGES = 60;

    private static final int MOST_SAMPLES = 4;

    private final Map<String, Group> groups = new LinkedHashMap<>();

    private @Nullable Group latest;
    private @Nullable Outcome latestOutcome;

    @SuppressWarnings("ReferenceEquality")
    void add(JobRecord record, @Nullable Attempt attempt, Outcome outcome) {
        // One request can cancel a million jobs, all with the same outcome.
        Group group =
                latest != null && latest.count > 0 && outcome == latestOutcome ? latest : groupFor(record.job, outcome);
        latest = group;
        latestOutcome = outcome;
        group.count++;
        group.namesDiffer |= !group.reason.equals(outcome.reason());
        record.failure = group;
        record.shareReason(group.reason);
        if (group.samples.size() < MOST_SAMPLES) {
            group.samples.put(record.job.serial(), new Sample(attempt, outcome));
        }
    }

    void remove(JobRecord record) {
        Group group = record.failure;
        if (group == null) {
            return;
        }
        record.failure = null;
        group.samples.remove(record.job.serial());
        if (--group.count == 0) {
            groups.remove(group.key);
        }
    }

    /** The largest group first, but the jobs that only depend on failed ones last. */
    List<FailureGroup> list(RecordsBySerial bySerial) {
        List<FailureGroup> list = new ArrayList<>();
        for (Group group : groups.values()) {
            if (group.samples.isEmpty()) {
                resample(group, bySerial);
            }
            JobRecord record = Objects.requireNonNull(
                    bySerial.get(group.samples.keySet().iterator().next()));
            Sample sample = group.samples.values().iterator().next();
            list.add(new FailureGroup(
                    group.cause,
                    group.reason.equals(OTHER_REASONS)
                            ? OTHER_REASONS
                            : sample.outcome().reason() + (group.namesDiffer && group.count > 1 ? " or the like" : ""),
                    group.count,
                    record.job,
                    sample.attempt(),
                    sample.outcome()));
        }
        if (list.size() > 1) {
            list.sort(
                    Comparator.comparing((FailureGroup group) -> group.reason().startsWith(Event.Refused.PREREQUISITE))
                            .thenComparingInt(group -> -group.count()));
        }
        return list;
    }

    private static void resample(Group group, RecordsBySerial bySerial) {
        for (JobRecord record : bySerial.records()) {
            if (record.failure == group) {
                group.samples.put(record.job.serial(), new Sample(null, Objects.requireNonNull(record.outcome())));
                return;
            }
        }
    }

    /** The line numbers of each of these groups, which {@link #list} has just returned. */
    static List<Ranges> linesOf(List<FailureGroup> listed, RecordsBySerial bySerial) {
        Map<@Nullable Group, BitSet> lines = new LinkedHashMap<>();
        for (FailureGroup group : listed) {
            lines.put(Objects.requireNonNull(bySerial.get(group.job().serial())).failure, new BitSet());
        }
        for (JobRecord record : bySerial.records()) {
            BitSet ofGroup = lines.get(record.failure);
            if (ofGroup != null) {
                ofGroup.set(record.job.line());
            }
        }
        return lines.values().stream().map(Ranges::of).toList();
    }

    private Group groupFor(Job job, Outcome outcome) {
        Cause cause = outcome.cause();
        String reason = outcome.reason();
        String kind = FailureMessage.kindOfReason(outcome);
        String key = key(cause, kind + FailureMessage.of(job, outcome));
        if (groups.size() >= MOST_WITH_MESSAGES && !groups.containsKey(key)) {
            key = key(cause, kind);
        }
        if (groups.size() >= MOST_GROUPS && !groups.containsKey(key)) {
            reason = OTHER_REASONS;
            key = key(cause, reason);
        }
        Group group = groups.get(key);
        if (group == null) {
            group = new Group(key, cause, reason);
            groups.put(key, group);
        }
        return group;
    }

    private static String key(Cause cause, String reason) {
        return cause.name() + " " + reason;
    }

    /** Returns the groups, and null for none, in the order by which the jobs' images refer to them. */
    List<@Nullable Group> walk(Image image) {
        List<@Nullable Group> all = new ArrayList<>();
        all.add(null);
        for (String key : image.names(groups.keySet())) {
            Group group = groups.getOrDefault(key, new Group(key, Cause.EXIT, ""));
            Cause cause = Objects.requireNonNull(image.among(List.of(Cause.values()), group.cause));
            String reason = image.of(group.reason);
            group = groups.computeIfAbsent(key, loaded -> new Group(key, cause, reason));
            group.count = image.of(group.count);
            group.namesDiffer = image.of(group.namesDiffer);
            for (long serial : image.numbers(group.samples.keySet())) {
                Sample sample = group.samples.get((int) serial);
                group.samples.put(
                        (int) serial,
                        new Sample(
                                image.optional(Attempt.class, sample == null ? null : sample.attempt()),
                                image.of(Outcome.class, sample == null ? null : sample.outcome())));
            }
            all.add(group);
        }
        return all;
    }

    private record Sample(@Nullable Attempt attempt, Outcome outcome) {}

    static final class Group {
        private final String key;
        private final Cause cause;
        private final String reason;
        private final Map<Integer, Sample> samples = new LinkedHashMap<>();
        private int count;
        private boolean namesDiffer;

        private Group(String key, Cause cause, String reason) {
            this.key = key;
            this.cause = cause;
            this.reason = reason;
        }
    }
}
