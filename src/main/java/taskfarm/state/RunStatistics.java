package taskfarm.state;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;

/** What a generation's events teach about hosts, builds and run times. Only {@link RunState} changes it. */
public final class RunStatistics {
    final AttemptCounts all = new AttemptCounts();
    final RunTimes times = new RunTimes();
    private final Map<String, HostRecord> hosts = new LinkedHashMap<>();
    private final Map<Integer, Membership> memberships = new HashMap<>();
    private final Map<String, BuildSpeeds> speedsByKind = new LinkedHashMap<>();
    private List<Build> builds = List.of();
    private long latestSuccessId;

    /** The workers that joined under one host id. A machine can join more than once, under different ids. */
    private record Membership(HostRecord host, int workers) {}

    public AttemptCounts all() {
        return all;
    }

    public RunTimes times() {
        return times;
    }

    void begin(List<Build> allBuilds) {
        builds = allBuilds;
    }

    void join(Event.Joined joined) {
        HostRecord record = host(joined.host().name());
        record.workers = joined.workers() + (record.up() ? record.workers : 0);
        record.host = joined.host();
        record.kind = (joined.host().arch() + " " + joined.host().model()).strip();
        record.whyLeft = "";
        record.lastActiveMillis = joined.time().toEpochMilli();
        Membership earlier = memberships.get(joined.hostId());
        memberships.put(
                joined.hostId(), new Membership(record, joined.workers() + (earlier == null ? 0 : earlier.workers())));
        record.memberships += earlier == null ? 1 : 0;
    }

    void leave(Event.Left left) {
        Membership membership = memberships.remove(left.hostId());
        if (membership == null) {
            return;
        }
        HostRecord record = membership.host();
        record.memberships--;
        if (record.up()) {
            record.workers -= membership.workers();
        } else {
            record.whyLeft = left.reason();
        }
    }

    /** The master is gone, and its hosts with it. */
    void abandon() {
        memberships.clear();
        all.running = 0;
        for (HostRecord record : hosts.values()) {
            record.memberships = 0;
            record.counts.running = 0;
            record.asFurtherHost.running = 0;
            for (BuildHealth buildHealth : record.healthByBuild.values()) {
                buildHealth.counts.running = 0;
            }
        }
    }

    HostRecord start(Attempt attempt) {
        HostRecord host = host(attempt.host());
        all.start();
        host.counts.start();
        for (int i = 1; i < attempt.parts().size(); i++) {
            host(attempt.parts().get(i).host()).asFurtherHost.start();
        }
        if (builds.size() > 1) {
            host.buildHealth(attempt.build()).counts.start();
            speeds(host).start(attempt.build());
        }
        return host;
    }

    void end(Event.Ended ended, @Nullable JobRecord record) {
        Attempt attempt = ended.attempt();
        Outcome outcome = ended.outcome();
        HostRecord host = host(attempt.host());
        Cause cause = outcome.cause();
        host.lastActiveMillis = ended.time().toEpochMilli();
        for (int i = 1; i < attempt.parts().size(); i++) {
            HostRecord further = host(attempt.parts().get(i).host());
            further.asFurtherHost.end(cause);
            further.lastActiveMillis = host.lastActiveMillis;
        }
        if (cause == Cause.SUCCESS) {
            succeed(host, attempt, outcome, record);
        }
        if (builds.size() > 1) {
            BuildHealth buildHealth = host.buildHealth(attempt.build());
            buildHealth.end(cause == Cause.NO_DIRECTORY ? Cause.STOPPED : cause);
            // The failure of a build that is known not to work here says nothing of the host.
            cause = buildHealth.isRetired() ? Cause.STOPPED : cause;
        }
        if (AttemptCounts.countsAsFailure(cause)) {
            host.health.failed(attempt.id(), latestSuccessId);
        }
        host.counts.end(cause);
        all.end(cause);
    }

    public HostRecord host(String name) {
        HostRecord record = hosts.get(name);
        if (record == null) {
            record = new HostRecord(name, all);
            hosts.put(name, record);
        }
        return record;
    }

    /** The shared instance of this build's name, so that job records don't each keep a copy. */
    String buildName(String name) {
        for (int i = 0; i < builds.size(); i++) {
            if (builds.get(i).name().equals(name)) {
                return builds.get(i).name();
            }
        }
        return name;
    }

    List<HostRecord> hosts() {
        return List.copyOf(hosts.values());
    }

    public BuildSpeeds speeds(HostRecord host) {
        BuildSpeeds speeds = speedsByKind.get(host.kind);
        if (speeds == null) {
            speeds = new BuildSpeeds();
            speedsByKind.put(host.kind, speeds);
        }
        return speeds;
    }

    List<BuildSummary> builds() {
        List<BuildSummary> records = new ArrayList<>();
        for (Build build : builds) {
            for (Map.Entry<String, BuildSpeeds> kind : speedsByKind.entrySet()) {
                if (kind.getValue().started(build.name()) > 0) {
                    records.add(describe(build, kind.getKey(), kind.getValue()));
                }
            }
        }
        return records;
    }

    private BuildSummary describe(Build build, String kind, BuildSpeeds speeds) {
        List<String> retiredOn = new ArrayList<>();
        for (HostRecord host : hosts.values()) {
            if (host.kind.equals(kind) && host.buildHealth(build.name()).isRetired()) {
                retiredOn.add(host.name());
            }
        }
        String name = build.name();
        double speed = speeds.timed(name) == 0
                ? build.speed()
                : Math.exp(speeds.expected(builds.get(0), builds) - speeds.expected(build, builds));
        return new BuildSummary(name, kind, speeds.started(name), speeds.timed(name), speed, retiredOn);
    }

    private void succeed(HostRecord host, Attempt attempt, Outcome outcome, @Nullable JobRecord record) {
        latestSuccessId = Math.max(latestSuccessId, attempt.id());
        host.health.succeeded();
        if (record == null) {
            return;
        }
        String failedOn = record.retries.failedOn();
        if (!failedOn.isEmpty() && !failedOn.equals(host.name())) {
            host(failedOn).health.succeededElsewhere();
        }
        Duration wall = outcome.wall();
        if (wall != null && !attempt.continues()) {
            Duration stated = record.job.needs().time();
            times.add(stated, wall);
            if (builds.size() > 1) {
                speeds(host).add(attempt.build(), logMillis(wall) - (stated == null ? 0 : logMillis(stated)));
            }
        }
    }

    private static double logMillis(Duration duration) {
        return Math.log((double) Math.max(1, duration.toMillis()));
    }

    void walk(Image image) {
        all.walk(image);
        times.walk(image);
        for (String name : image.names(hosts.keySet())) {
            host(name).walk(image);
        }
        for (long id : image.numbers(memberships.keySet())) {
            Membership known = memberships.get((int) id);
            HostRecord host = host(image.of(known == null ? "" : known.host().name()));
            memberships.put((int) id, new Membership(host, image.of(known == null ? 0 : known.workers())));
        }
        for (String kind : image.names(speedsByKind.keySet())) {
            speedsByKind.computeIfAbsent(kind, unknown -> new BuildSpeeds()).walk(image);
        }
        latestSuccessId = image.of(latestSuccessId);
    }

    /**
     * What was learned of one build on one kind of host.
     *
     * @param kind the hosts' architecture and CPU model
     * @param attempts those that started
     * @param timed the successes whose times went into the speed; with none, the speed is still the user's guess
     * @param speed relative to the default build on this kind of host
     * @param retiredOn names of hosts
     */
    public record BuildSummary(
            String build, String kind, long attempts, long timed, double speed, List<String> retiredOn) {}
}
