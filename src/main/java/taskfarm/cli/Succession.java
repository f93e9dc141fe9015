package taskfarm.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import taskfarm.farm.Silence;
import taskfarm.job.Raw;
import taskfarm.job.Threads;
import taskfarm.job.Units;
import taskfarm.journal.Claim;
import taskfarm.process.Supervisor;

/** Holds a master back until the jobs of one that crashed before it are surely dead. */
final class Succession {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);
    private static final Duration WORTH_A_WORD = Duration.ofSeconds(1);
    /** A guardian looks for the successor's claim each second, and then has to find the jobs. */
    private static final Duration GUARDIAN_NOTICES = Duration.ofSeconds(3);
    /** A guardian gives up on a process that KILL doesn't end before this. */
    private static final Duration GUARDIAN_ENDS = Duration.ofMinutes(1);

    private Succession() {}

    static void awaitEarlierJobs(Claim claim) {
        Claim.Crash crash = Objects.requireNonNull(claim.crash());
        Path folder = Claim.folderOf(claim.path());
        Duration fence = Silence.fence(crash.lease());
        if (crash.here()) {
            await(() -> isWatchedFor(claim.path()), Instant.now().plus(GUARDIAN_ENDS));
            Instant cutOffHostsStopped = crash.lastRenewal().plus(crash.lease()).plus(fence);
            await(() -> !Attendance.in(folder).isEmpty(), cutOffHostsStopped);
        } else {
            // Its lease has run out, but it may be merely frozen, and its hosts learn of this master only now.
            await(() -> true, Instant.now().plus(fence.compareTo(GUARDIAN_NOTICES) > 0 ? fence : GUARDIAN_NOTICES));
        }
        Attendance.clear(folder);
    }

    private static void await(BooleanSupplier jobsMayRun, Instant latest) {
        Instant tellAt = Instant.now().plus(WORTH_A_WORD);
        for (Instant now = Instant.now(); now.isBefore(latest) && jobsMayRun.getAsBoolean(); now = Instant.now()) {
            if (now.isAfter(tellAt)) {
                tellAt = latest;
                Console.say("waiting up to " + Units.duration(Duration.between(now, latest))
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
