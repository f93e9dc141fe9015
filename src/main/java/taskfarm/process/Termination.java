package taskfarm.process;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import taskfarm.os.ProcessStatus;
import taskfarm.os.Signal;

/** Ends a process tree: first with the requested signal, and after the grace with KILL, until none is left. */
final class Termination {
    private static final int SIGQUIT = 3;
    private static final long KILL_AGAIN = Duration.ofMillis(100).toNanos();
    /** A process in a hung file system call, or another user's, outlasts KILL. */
    private static final int KILLS_BEFORE_GIVING_UP = 100;

    private static final Pattern MPIRUN = Pattern.compile("mpi(run|exec).*|orterun|prte(run)?");

    private final ProcessTree tree;
    private final boolean hasRanks;
    private final Set<Integer> checkpointing = new HashSet<>();
    private final Set<Integer> sent = new HashSet<>();
    private long killAt;
    private int kills;

    Termination(ProcessTree tree, Duration grace, boolean hasRanks) {
        this.tree = tree;
        this.hasRanks = hasRanks;
        killAt = System.nanoTime() + AttemptMonitor.nanos(grace);
    }

    /** Sends the signal unless it has been sent. The grace runs from the first. */
    void send(int signal) {
        if (sent.contains(Signal.KILL) || !sent.add(signal)) {
            return;
        }
        checkpointing.clear();
        if (signal == Signal.KILL) {
            killAt = System.nanoTime();
            return;
        }
        if (meansEnd(signal) || !sendToHandlers(signal)) {
            if (hasRanks) {
                recipients(signal).forEach(member -> Libc.kill(member.pid(), signal));
            } else {
                tree.signalAll(signal);
            }
        }
        tree.signalAll(Libc.SIGCONT);
    }

    /** Sends KILL if it is due, and returns the nanoseconds until the next one is. */
    long advance() {
        if (System.nanoTime() - killAt >= 0) {
            tree.signalAll(Signal.KILL);
            kills++;
            killAt = System.nanoTime() + KILL_AGAIN;
        }
        return killAt - System.nanoTime();
    }

    /** Called after the leader has ended. Sends TERM to the rest once no process is still writing a checkpoint. */
    void endRestAfterCheckpoint(List<ProcessStatus> members) {
        boolean saving = false;
        for (ProcessStatus member : members) {
            saving |= checkpointing.contains(member.pid());
        }
        if (!checkpointing.isEmpty() && !saving) {
            send(Signal.TERM);
        }
    }

    boolean isUnkillable() {
        return kills > KILLS_BEFORE_GIVING_UP;
    }

    /**
     * Signals only the processes that handle the signal, and returns whether there were any. A checkpoint signal would
     * kill a wrapper script or a {@code tee} that has no handler, in mid-checkpoint.
     */
    private boolean sendToHandlers(int signal) {
        List<Integer> expecting = new ArrayList<>();
        for (ProcessStatus member : recipients(signal)) {
            if (member.expects(signal)) {
                expecting.add(member.pid());
            }
        }
        for (int pid : expecting) {
            Libc.kill(pid, signal);
        }
        return checkpointing.addAll(expecting);
    }

    /**
     * In an MPI job, what {@code mpirun} has started is left to it. The ranks would get the signal twice, and its links to the
     * other hosts would break before it had passed the signal on.
     */
    private List<ProcessStatus> recipients(int signal) {
        List<ProcessStatus> recipients = new ArrayList<>();
        Set<Integer> passingOn = new HashSet<>();
        for (ProcessStatus member : tree.members()) {
            boolean isMpirun = hasRanks && MPIRUN.matcher(member.name()).matches();
            boolean isCovered = !isMpirun && passingOn.contains(member.parent());
            if (isCovered || (isMpirun && member.expects(signal))) {
                passingOn.add(member.pid());
            }
            if (!isCovered) {
                recipients.add(member);
            }
        }
        return recipients;
    }

    private static boolean meansEnd(int signal) {
        return signal == Signal.TERM || signal == Signal.INT || signal == Signal.HUP || signal == SIGQUIT;
    }
}
