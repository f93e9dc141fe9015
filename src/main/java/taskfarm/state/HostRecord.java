package taskfarm.state;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Host;

/** The history of one host name, over all the masters of a generation. */
public final class HostRecord {
    final AttemptCounts counts = new AttemptCounts();

    /** The MPI jobs that only have ranks here. Their results count for the health of their first host alone. */
    final AttemptCounts asFurtherHost = new AttemptCounts();

    final HostHealth health;
    final Map<String, BuildHealth> healthByBuild = new LinkedHashMap<>();

    @Nullable
    Host host;

    String kind = "unknown";
    int workers;
    int memberships;
    long lastActiveMillis;
    String whyLeft = "";
    private final String name;

    HostRecord(String name, AttemptCounts all) {
        this.name = name;
        this.health = new HostHealth(counts, all);
    }

    public String name() {
        return name;
    }

    /** Null where the record of its joining was lost. */
    public @Nullable Host host() {
        return host;
    }

    /** The workers that it has, or had when it was last up. */
    public int workers() {
        return workers;
    }

    /** A host also counts as down once its master has ended. */
    public boolean up() {
        return memberships > 0;
    }

    /** Empty unless it left while its master went on. */
    public String whyLeft() {
        return whyLeft;
    }

    /** When it joined or an attempt last ended on it, whichever was later. */
    public Instant lastActive() {
        return Instant.ofEpochMilli(lastActiveMillis);
    }

    /** Attempts that started on it, or had ranks on it. */
    public long attempts() {
        return counts.started + asFurtherHost.started;
    }

    public int running() {
        return counts.running + asFurtherHost.running;
    }

    public long successes() {
        return counts.successes + asFurtherHost.successes;
    }

    public long failures() {
        return counts.failures + asFurtherHost.failures;
    }

    /** Whether it is held to be bad: it keeps failing where other hosts succeed. */
    public boolean bad() {
        return health.isBad();
    }

    public AttemptCounts counts() {
        return counts;
    }

    public HostHealth health() {
        return health;
    }

    public BuildHealth buildHealth(String build) {
        BuildHealth ofBuild = healthByBuild.get(build);
        if (ofBuild == null) {
            ofBuild = new BuildHealth(counts);
            healthByBuild.put(build, ofBuild);
        }
        return ofBuild;
    }

    void walk(Image image) {
        counts.walk(image);
        asFurtherHost.walk(image);
        health.walk(image);
        for (String build : image.names(healthByBuild.keySet())) {
            buildHealth(build).walk(image);
        }
        host = image.optional(Host.class, host);
        kind = image.of(kind);
        workers = image.of(workers);
        memberships = image.of(memberships);
        lastActiveMillis = image.of(lastActiveMillis);
        whyLeft = image.of(whyLeft);
    }
}
