package taskfarm.master;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;
import taskfarm.client.PhaseDetector;
import taskfarm.journal.AgentPresence;
import taskfarm.journal.Lease;
import taskfarm.os.Notices;
import taskfarm.os.Raw;
import taskfarm.os.Threads;
import taskfarm.os.Units;
import taskfarm.process.Supervisor;
import taskfarm.protocol.HeartbeatMonitor;

/** Holds a master back until the jobs of one that crashed before it are surely dead. */
final class TakeoverFence {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);
    private static final Duration QUIET_WAIT = Duration.ofSeconds(1);
    /** A guardian looks for the successor's claim each second, and then has to find the jobs. */
    private static final Duration GUARDIAN_NOTICES = Duration.ofSeconds(3);
    /** A guardian gives up on a process that KILL doesn't end before this. */
    private static final Duration GUARDIAN_ENDS = Duration.ofMinutes(1);

    private final Lease lease;
    private final Notices notices;

    TakeoverFence(Lease lease, Notices notices) {
        this.lease = lease;
        this.notices = notices;
    }

    void awaitJobsOf(PhaseDetector.Crash crash) {
        Path folder = lease.folder().path();
        Duration fence = HeartbeatMonitor.fence(crash.term());
        if (crash.here()) {
            await(() -> isWatchedFor(lease.path()), Instant.now().plus(GUARDIAN_ENDS));
            Instant cutOffHostsStopped = crash.lastRenewal().plus(crash.term()).plus(fence);
            await(() -> !AgentPresence.in(folder).isEmpty(), cutOffHostsStopped);
        } else {
            // Its lease has run out, but it may be merely frozen, and its hosts learn of this master only now.
            await(() -> true, Instant.now().plus(fence.compareTo(GUARDIAN_NOTICES) > 0 ? fence : GUARDIAN_NOTICES));
        }
        AgentPresence.clear(folder);
    }

    private void await(BooleanSupplier jobsMayRun, Instant latest) {
        Instant tellAt = Instant.now().plus(QUIET_WAIT);
        for (Instant now = Instant.now(); now.isBefore(latest) && jobsMayRun.getAsBoolean(); now = Instant.now()) {
            if (now.isAfter(tellAt)) {
                tellAt = latest;
                notices.note("waiting up to " + Units.duration(Duration.between(now, latest))
                        + " for the last master's jobs to be stopped");
            }
            Threads.pause(LOOK_AGAIN);
        }
    }

    private static boolean isWatchedFor(Path claim) {
        for (String successor : Supervisor.watchedSuccessors()) {
            try {
                if (Files.isSameFile(Raw.path(successor), claim)) {
                    return true;
                }
            } catch (IOException missing) {
                // The guardian of another run, whose master lives.
            }
        }
        return false;
    }
}
