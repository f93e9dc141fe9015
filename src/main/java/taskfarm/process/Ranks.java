package taskfarm.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.FarmError;
import taskfarm.os.ProcFiles;
import taskfarm.os.Raw;
import taskfarm.os.Signal;
import taskfarm.os.Threads;

/**
 * An MPI job's processes on this host. A daemon such as slurmd or sshd has started them, so they are found by their
 * environment. That bears a mark for each of the job's hosts, by which that host's guardian finds them too.
 */
final class Ranks {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(50);
    private static final int KILLS_BEFORE_GIVING_UP = 200;

    private final Supervisor supervisor;
    private final MpiLaunch launch;
    private final long attemptId;

    Ranks(Supervisor supervisor, MpiLaunch launch, long attemptId) {
        this.supervisor = supervisor;
        this.launch = launch;
        this.attemptId = attemptId;
    }

    List<String> environment() {
        List<String> environment = launch.environment();
        for (long agent : launch.agents()) {
            environment = WorkerMark.add(WorkerMark.ofRanks(agent, attemptId), environment);
        }
        return environment;
    }

    /** The folder is private, as the launcher of the ranks leaves the job's environment in it. */
    void writeFiles() throws StartFailure {
        try {
            Files.createDirectories(
                    Raw.path(launch.folder()),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            for (Map.Entry<String, String> file : launch.files().entrySet()) {
                Files.write(Raw.path(launch.folder() + "/" + file.getKey()), Raw.bytes(file.getValue()));
            }
        } catch (IOException e) {
            throw StartFailure.of(
                    "cannot write its hostfile in " + launch.folder() + ": " + FarmError.reason(e),
                    0,
                    "make room there");
        }
    }

    void removeFiles() {
        Scratch.remove(launch.folder());
    }

    /**
     * Returns once none is left. A success becomes a failure where any has to be killed, since the job's work was not done.
     *
     * @param isUrgent whether to kill them at once, and not after the grace
     */
    Outcome end(Outcome outcome, BooleanSupplier isUrgent) {
        long killAt = System.nanoTime() + AttemptMonitor.nanos(supervisor.grace());
        List<Integer> left = find();
        for (; !left.isEmpty() && !isUrgent.getAsBoolean() && System.nanoTime() - killAt < 0; left = find()) {
            Threads.pause(POLL_INTERVAL);
        }
        boolean anyKilled = !left.isEmpty();
        for (int kills = 0; !left.isEmpty() && kills < KILLS_BEFORE_GIVING_UP; kills++, left = find()) {
            left.forEach(pid -> Libc.kill(pid, Signal.KILL));
            Threads.pause(POLL_INTERVAL);
        }
        if (supervisor.leaseExpired()) {
            return outcome.as(Cause.STOPPED, ExitReason.CUT_OFF);
        }
        return anyKilled && outcome.cause() == Cause.SUCCESS
                ? outcome.as(Cause.LEFTOVERS, "exit 0, but the farm killed ranks that were still running")
                : outcome;
    }

    private List<Integer> find() {
        long mark = WorkerMark.ofRanks(supervisor.id(), attemptId);
        return ProcFiles.numbered("/proc", "").stream()
                .filter(pid -> WorkerMark.isInEnvironment(mark, pid))
                .toList();
    }
}
