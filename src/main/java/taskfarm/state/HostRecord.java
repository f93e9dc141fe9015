package taskfarm.state;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Host;

/** What a generation has seen of the host with one name, over all its masters. */
public final class HostRecord {
    final AttemptCounts counts = new AttemptCounts();
    final HostHealth health;
    final Map<String, BuildTrial> trials = new LinkedHashMap<>();

    @Nullable
    Host host;

    String kind = "unknown";
    int workers;
    int memberships;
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

    /** Those that it has, or had when it was last up. */
    public int workers() {
        return workers;
    }

    /** False too once its master has ended. */
    public boolean up() {
        return memberships > 0;
    }

    /** Empty unless it left while its master went on. */
    public String whyLeft() {
        return whyLeft;
    }

    /** Attempts that started on it. */
    public long attempts() {
        return counts.started;
    }

    public int running() {
        return counts.running;
    }

    public long successes() {
        return counts.successes;
    }

    public long failures() {
        return counts.failures;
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

    public BuildTrial trial(String build) {
        BuildTrial trial = trials.get(build);
        if (trial == null) {
            trial = new BuildTrial(counts);
            trials.put(build, trial);
        }
        return trial;
    }
}
