package taskfarm.process;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.ProcessStatus;
import taskfarm.os.Raw;
import taskfarm.os.Signal;

/** One attempt, from the start of its first process to the end of its last. */
final class Execution {
    private static final long SHORT_JOB = Duration.ofMillis(20).toNanos();
    private static final long FIRST_LOOK = Duration.ofMillis(1).toNanos();
    private static final long SLOWEST_LOOK = Duration.ofMillis(200).toNanos();
    private static final Duration FOREVER = Duration.ofDays(36_500);
    private static final int NAMES_IN_A_WARNING = 5;

    private final Supervisor supervisor;
    private final AttemptRunner shift;
    private final WorkerResources place;
    private final Launch launch;
    private final Runnable stillRunning;
    private final long started;
    private final long oomKillsBefore;

    private boolean isLong;
    private int status = -1;
    private @Nullable Cause imposed;
    private @Nullable Termination termination;
    private String warning = "";
    private boolean over;
    private volatile boolean outOfMemory;
    private volatile boolean stoppedAtTerminal;
    private boolean toldOfTerminal;

    /** The place's tree has begun with the attempt's leader. */
    Execution(Supervisor supervisor, AttemptRunner shift, WorkerResources place, Launch launch, Runnable stillRunning) {
        this.supervisor = supervisor;
        this.shift = shift;
        this.place = place;
        this.launch = launch;
        this.stillRunning = stillRunning;
        this.started = place.tree().started();
        this.oomKillsBefore = supervisor.oomKiller().lastCount();
    }

    static long nanos(@Nullable Duration duration) {
        return (duration == null || duration.compareTo(FOREVER) > 0 ? FOREVER : duration).toNanos();
    }

    Outcome await() {
        if (supervisor.oomKiller().isTightFor(supervisor.shifts())) {
            OomKiller.prefer(place.tree().leader());
        }
        place.waker().watch(place.tree().leader());
        try {
            awaitLeader();
            awaitLeftovers();
        } catch (RuntimeException | Error failure) {
            place.tree().signalAll(Signal.KILL);
            throw failure;
        } finally {
            endSampling();
        }
        place.pipe().finish();
        if (imposed == null && shift.stopSignal() != 0) {
            imposed = Cause.STOPPED;
        }
        ExitReason ending = new ExitReason(launch, status, Duration.ofNanos(ageNanos()), place.usage(), warning);
        if (supervisor.leaseExpired()) {
            return ending.cutOff();
        }
        boolean killedForMemory =
                imposed == null && status != 0 && supervisor.oomKiller().count() > oomKillsBefore && ending.wasKilled();
        return killedForMemory ? ending.killedForMemory() : ending.outcome(imposed);
    }

    long ageNanos() {
        return System.nanoTime() - started;
    }

    boolean hasMemoryLimit() {
        return launch.memory() > 0;
    }

    /** On the sampler's thread. */
    synchronized void sample() {
        if (over) {
            return;
        }
        List<ProcessStatus> members = place.tree().members();
        if (place.tree().sampleExceeds(members, launch.memory())) {
            outOfMemory = true;
            place.waker().wake();
        }
        for (int i = 0; i < members.size() && !stoppedAtTerminal; i++) {
            if (members.get(i).isStoppedAtTerminal()) {
                stoppedAtTerminal = true;
                place.waker().wake();
            }
        }
    }

    private void awaitLeader() {
        long timeout = nanos(launch.timeout());
        while (status < 0 && !isHopeless()) {
            long left = timeout - ageNanos();
            if (left <= 0 && imposed == null) {
                timeOutUnlessEnded();
            } else if (sleep(imposed == null ? left : Long.MAX_VALUE)) {
                status = place.tree().reapLeader();
            }
        }
        if (!place.waker().sawExit() || place.waker().sawStderr()) {
            place.pipe().drain();
        }
    }

    /** The job may have ended in time while this thread was held up. */
    private void timeOutUnlessEnded() {
        status = place.tree().reapLeader();
        if (status < 0) {
            impose(Cause.TIMEOUT, Signal.TERM);
        }
    }

    private void awaitLeftovers() {
        List<ProcessStatus> left = place.tree().members();
        if (!left.isEmpty()) {
            outlast(left);
        }
        if (place.tree().hadOrphans()) {
            place.pipe().drain();
        }
    }

    private void outlast(List<ProcessStatus> leftovers) {
        place.waker().unwatch();
        List<ProcessStatus> left = leftovers;
        long grace = nanos(supervisor.grace());
        long graceEnds = ageNanos() + grace;
        // Only behind exit 0 could unfinished work pass for a success.
        Leftovers judge = status == 0 && termination == null
                ? new Leftovers(ageNanos(), place.tree().cpuNanos(left), grace, nanos(launch.timeout()))
                : null;
        for (long pause = FIRST_LOOK; !left.isEmpty(); pause = Math.min(SLOWEST_LOOK, pause + pause / 4)) {
            if (isHopeless()) {
                warning = "could not kill " + names(left);
                place.tree().abandon();
                place.waker().abandon();
                break;
            }
            if (termination != null) {
                termination.endBystanders(left);
            } else if (judge != null) {
                carryOut(judge.look(ageNanos(), place.tree().cpuNanos(left), left), left);
            } else if (ageNanos() >= graceEnds) {
                carryOut(Leftovers.Verdict.KILL, left);
            }
            long lookAt = ageNanos() + pause;
            boolean woken = false;
            while (!woken && ageNanos() < lookAt) {
                woken = sleep(lookAt - ageNanos());
            }
            left = place.tree().members();
            if (judge != null && termination == null && status == 0) {
                takeOverFailure(judge.worked());
            }
        }
    }

    private void carryOut(Leftovers.Verdict verdict, List<ProcessStatus> left) {
        if (verdict == Leftovers.Verdict.TIME_OUT) {
            impose(Cause.TIMEOUT, Signal.TERM);
        } else if (verdict == Leftovers.Verdict.KILL) {
            warning = "killed what the job left running: " + names(left) + "; end the job with wait";
            terminate(Signal.TERM);
        }
    }

    /** A failure of the job's work is the job's. Of quiet leftovers it is not known what they were. */
    private void takeOverFailure(boolean ofWork) {
        int failure = place.tree().leftoverStatus();
        if (failure == 0 || ExitReason.isDismissal(failure)) {
            return;
        }
        if (ofWork) {
            status = failure;
        } else {
            warning = "a process that the job left running has failed; end the job with wait";
        }
    }

    /** Does what is due, then sleeps for at most this long; true where the leader may have ended. */
    private boolean sleep(long nanos) {
        long untilLong = isLong ? 0 : SHORT_JOB - ageNanos();
        if (!isLong && untilLong <= 0) {
            becomeLong();
        }
        int stopSignal = shift.stopSignal();
        if (stopSignal != 0) {
            impose(Cause.STOPPED, stopSignal);
        }
        if (outOfMemory) {
            impose(Cause.OUT_OF_MEMORY, Signal.KILL);
        }
        if (stoppedAtTerminal && !toldOfTerminal) {
            toldOfTerminal = true;
            supervisor
                    .stderr()
                    .write(Raw.bytes("scheduler: warning: the job of line "
                            + launch.invocation().line()
                            + " is stopped, as any job is that uses the terminal, for example to ask for a password; press"
                            + " Ctrl-C, and give it its input another way\n"));
        }
        long limit = isLong ? nanos : Math.min(nanos, untilLong);
        // A job whose stderr nobody reads waits for its pipe, as it would in a shell. Its worker does not.
        boolean wantsStderr = !place.pipe().isBlocked();
        limit = wantsStderr ? limit : Math.min(limit, SLOWEST_LOOK / 10);
        boolean woken =
                place.waker().sleep(termination == null ? limit : Math.min(limit, termination.advance()), wantsStderr);
        if (place.waker().sawStderr()) {
            place.pipe().pump();
        }
        return woken;
    }

    private void becomeLong() {
        isLong = true;
        for (ProcessStatus member : place.tree().members()) {
            OomKiller.prefer(member.pid());
        }
        supervisor.sampler().watch(this);
        if (!shift.isGivenUp()) {
            stillRunning.run();
        }
    }

    private void endSampling() {
        if (isLong) {
            supervisor.sampler().forget(this);
            synchronized (this) {
                over = true;
            }
        }
    }

    /** The first cause stands: a job that timed out did so, though the run ends during its grace. */
    private void impose(Cause cause, int signal) {
        if (imposed == null) {
            imposed = cause;
        }
        terminate(signal);
    }

    private void terminate(int signal) {
        if (termination == null) {
            termination = new Termination(place.tree(), supervisor.grace());
        }
        termination.send(signal);
    }

    private boolean isHopeless() {
        return termination != null && termination.isHopeless();
    }

    private static String names(List<ProcessStatus> processes) {
        Set<String> names = new TreeSet<>();
        for (int i = 0; i < processes.size() && names.size() < NAMES_IN_A_WARNING; i++) {
            names.add(processes.get(i).name());
        }
        return String.join(", ", names);
    }
}
