package taskfarm.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import taskfarm.journal.Claim;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.schedule.RunResult;

/**
 * A run of {@code --allocations}: a batch system that keeps each lane filled until the run ends, and the claims in the run
 * folder. The journal is in real files, which masters read as real ones do.
 */
final class Submission {
    static final Duration HOST_TIMEOUT = Duration.ofSeconds(20);

    final Cluster cluster;
    final RunFolder folder;
    final String policy;
    final List<Allocation> allocations = new ArrayList<>();
    final List<MovingMaster> masters = new ArrayList<>();

    /** Candidates that found the claim taken. */
    int outrun;

    RunResult result;

    private final TreeMap<Instant, Claim> history = new TreeMap<>();
    private final Supplier<Duration> walltimes;

    Submission(Cluster cluster, Path folder, String policy, int lanes, Supplier<Duration> walltimes) {
        this.cluster = cluster;
        this.folder = new RunFolder(folder.toString());
        this.policy = policy;
        this.walltimes = walltimes;
        history.put(Instant.MIN, new Claim(0, Claim.Standing.VACANT, Instant.EPOCH));
        for (int lane = 0; lane < lanes; lane++) {
            queueNext();
        }
    }

    /** Some start at once, and so have their standbys race for the claim. */
    void queueNext() {
        Random random = cluster.random;
        cluster.time.in(Duration.ofMillis(random.nextBoolean() ? 0 : random.nextInt(15_000)), () -> {
            if (result == null) {
                allocations.add(new Allocation(this, allocations.size() + 1, walltimes.get()));
            }
        });
    }

    /** As a host sees it whose cache is this old. */
    Claim claim(Duration age) {
        Claim claim = history.floorEntry(cluster.time.now().minus(age)).getValue();
        return claim.standing() == Claim.Standing.VACANT && result != null
                ? new Claim(claim.master(), Claim.Standing.OVER, claim.renewed())
                : claim;
    }

    void write(int master, Claim.Standing standing) {
        if (master == masters.size()) {
            history.put(cluster.time.now(), new Claim(master, standing, cluster.time.now()));
        }
    }

    List<Allocation> running() {
        return allocations.stream().filter(allocation -> !allocation.isOver).toList();
    }

    /** Null where none is up. */
    MovingMaster master() {
        MovingMaster latest = masters.isEmpty() ? null : masters.get(masters.size() - 1);
        return latest == null || latest.jvm.isDead() || latest.master == null ? null : latest;
    }

    /** Waits for the end of the run and of all its allocations, and puts the journal into the cluster's books. */
    void await() {
        Instant limit = cluster.time.now().plus(Duration.ofHours(1));
        while (result == null || !running().isEmpty()) {
            assertThat(cluster.time.now()).as("the run ends").isBefore(limit);
            cluster.time.sleep(Duration.ofSeconds(1));
        }
        masters.forEach(MovingMaster::writeBack);
        Replay replay = new Replay(folder, 1, cluster::commit, damage -> {});
        replay.read();
        cluster.compareBooks(cluster.replay());
    }
}
