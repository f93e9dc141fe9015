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

/**
 * Watches one attempt from the start of its first process, the leader, to the end of its last. It enforces the timeout,
 * the memory limit and stops. Sampling and the RUNNING message begin only after 20 ms, so that short jobs don't pay for
 * them.
 */
final class AttemptMonitor {
    private static final long SHORT_JOB = Duration.ofMillis(20).toNanos();
    private static final long FIRST_POLL = Duration.ofMillis(1).toNanos();
    private static final long SLOWEST_POLL = Duration.ofMillis(200).toNanos();
    private static final Duration FOREVER = Duration.ofDays(36_500);
    private static final int NAMES_IN_A_WARNING = 5;

    private final Supervisor supervisor;
    private final AttemptRunner runner;
    private final WorkerResources resources;
    private final Launch launch;
    private final AttemptListener listener;
    private final ThreadSampler threads;
    private final StepWatch steps = new StepWatch();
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
    private volatile ThreadSampler.@Nullable Busy unreportedThreads;
    private volatile boolean stepWaits;
    private boolean toldOfStep;
    private boolean warnedOfTerminal;

    /** The caller has already spawned the leader and passed it to {@link ProcessTree#begin}. */
    AttemptMonitor(
            Supervisor supervisor,
            AttemptRunner runner,
            WorkerResources resources,
            Launch launch,
            AttemptListener listener) {
        this.supervisor = supervisor;
        this.runner = runner;
        this.resources = resources;
        this.launch = launch;
        this.threads = new ThreadSampler(
                launch.invocation().cores() * Math.max(1, launch.invocation().ranks()));
        this.listener = listener;
        this.started = resources.tree().started();
        this.oomKillsBefore = supervisor.oomKiller().lastCount();
    }

    static long nanos(@Nullable Duration duration) {
        return (duration == null || duration.compareTo(FOREVER) > 0 ? FOREVER : duration).toNanos();
    }

    Outcome await() {
        if (supervisor.oomKiller().isTightFor(supervisor.runnerCount())) {
            OomKiller.prefer(resources.tree().leader());
        }
        OutputPipe stdout = resources.files().stdoutPipe();
        resources.poller().watch(resources.tree().leader(), stdout == null ? -1 : stdout.readEnd());
        try {
            awaitLeader();
            awaitLeftovers();
        } catch (RuntimeException | Error failure) {
            resources.tree().signalAll(Signal.KILL);
            throw failure;
        } finally {
            endSampling();
        }
        resources.pipe().finish();
        if (imposed == null && runner.stopSignal() != 0) {
            imposed = Cause.STOPPED;
        }
        ExitReason exitReason =
                new ExitReason(launch, status, Duration.ofNanos(ageNanos()), resources.usage(), warning);
        if (supervisor.leaseExpired()) {
            return exitReason.cutOff();
        }
        boolean killedForMemory = imposed == null
                && status != 0
                && supervisor.oomKiller().count() > oomKillsBefore
                && exitReason.wasKilled();
        return killedForMemory ? exitReason.killedForMemory() : exitReason.outcome(imposed);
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
        List<ProcessStatus> members = resources.tree().members();
        if (resources.tree().sampleExceeds(members, launch.memory())) {
            outOfMemory = true;
            resources.poller().wake();
        }
        ThreadSampler.Busy busy = threads.look(members, ageNanos());
        if (busy != null) {
            unreportedThreads = busy;
            resources.poller().wake();
        }
        if (!stepWaits && launch.mpi() == null && steps.look(members, ageNanos())) {
            stepWaits = true;
            resources.poller().wake();
        }
        for (int i = 0; i < members.size() && !stoppedAtTerminal; i++) {
            if (members.get(i).isStoppedAtTerminal()) {
                stoppedAtTerminal = true;
                resources.poller().wake();
            }
        }
    }

    private void awaitLeader() {
        long timeout = nanos(launch.timeout());
        while (status < 0 && !isUnkillable()) {
            long left = timeout - ageNanos();
            if (left <= 0 && imposed == null) {
                timeOutUnlessEnded();
            } else if (sleep(imposed == null ? left : Long.MAX_VALUE)) {
                status = resources.tree().reapLeader();
            }
        }
        if (!resources.poller().sawExit()
                || resources.poller().sawStderr()
                || resources.poller().sawStdout()) {
            drainPipes();
        }
    }

    /** Checks first, since the job may have ended in time while this thread was delayed. */
    private void timeOutUnlessEnded() {
        status = resources.tree().reapLeader();
        if (status < 0) {
            impose(Cause.TIMEOUT, Signal.TERM);
        }
    }

    private void awaitLeftovers() {
        List<ProcessStatus> left = resources.tree().members();
        if (!left.isEmpty()) {
            superviseLeftovers(left);
        }
        if (resources.tree().hadOrphans()) {
            drainPipes();
        }
    }

    private void drainPipes() {
        resources.pipe().drain();
        OutputPipe stdout = resources.files().stdoutPipe();
        if (stdout != null) {
            stdout.drain();
        }
    }

    private void superviseLeftovers(List<ProcessStatus> leftovers) {
        resources.poller().unwatch();
        List<ProcessStatus> left = leftovers;
        long grace = nanos(supervisor.grace());
        long graceEnds = ageNanos() + grace;
        // Only after exit 0 could killing unfinished background work produce a false success.
        LeftoverPolicy policy = status == 0 && termination == null
                ? new LeftoverPolicy(ageNanos(), resources.tree().cpuNanos(left), grace, nanos(launch.timeout()))
                : null;
        for (long pause = FIRST_POLL; !left.isEmpty(); pause = Math.min(SLOWEST_POLL, pause + pause / 4)) {
            if (isUnkillable()) {
                warning = "could not kill " + names(left);
                resources.tree().abandon();
                resources.poller().abandon();
                break;
            }
            if (termination != null) {
                termination.endRestAfterCheckpoint(left);
            } else if (policy != null) {
                apply(policy.check(ageNanos(), resources.tree().cpuNanos(left), left), left);
            } else if (ageNanos() >= graceEnds) {
                apply(LeftoverPolicy.Verdict.KILL, left);
            }
            long nextPoll = ageNanos() + pause;
            boolean woken = false;
            while (!woken && ageNanos() < nextPoll) {
                woken = sleep(nextPoll - ageNanos());
            }
            left = resources.tree().members();
            if (policy != null && termination == null && status == 0) {
                noteLeftoverFailure(policy.worked());
            }
        }
    }

    private void apply(LeftoverPolicy.Verdict verdict, List<ProcessStatus> left) {
        if (verdict == LeftoverPolicy.Verdict.TIME_OUT) {
            impose(Cause.TIMEOUT, Signal.TERM);
        } else if (verdict == LeftoverPolicy.Verdict.KILL) {
            warning = Outcome.LEFTOVERS_KILLED + ": " + names(left) + "; end the job with wait";
            terminate(Signal.TERM);
        }
    }

    /** A failed leftover fails the job if the leftovers were doing work. An idle one only causes a warning. */
    private void noteLeftoverFailure(boolean wasWork) {
        int failure = resources.tree().leftoverStatus();
        if (failure == 0 || ExitReason.isEndedByScript(failure)) {
            return;
        }
        if (wasWork) {
            status = failure;
        } else {
            warning = Outcome.LEFTOVER_FAILED + "; end the job with wait";
        }
    }

    /** Acts on pending stops and limits, then sleeps for at most this long. True if the leader may have ended. */
    private boolean sleep(long nanos) {
        long untilStore = storeOutput();
        long untilLong = isLong ? 0 : SHORT_JOB - ageNanos();
        if (!isLong && untilLong <= 0) {
            becomeLong();
        }
        int stopSignal = runner.stopSignal();
        if (stopSignal != 0) {
            impose(Cause.STOPPED, stopSignal);
        }
        if (outOfMemory) {
            impose(Cause.OUT_OF_MEMORY, Signal.KILL);
        }
        tellWhatWasSeen();
        long limit = Math.min(untilStore, isLong ? nanos : Math.min(nanos, untilLong));
        // If nobody reads stderr, the job blocks on its pipe, as in a shell. The worker must keep running.
        boolean wantsStderr = !resources.pipe().isBlocked();
        limit = wantsStderr ? limit : Math.min(limit, SLOWEST_POLL / 10);
        boolean woken = resources
                .poller()
                .sleep(termination == null ? limit : Math.min(limit, termination.advance()), wantsStderr);
        if (resources.poller().sawStderr()) {
            resources.pipe().readOnce();
        }
        OutputPipe stdout = resources.files().stdoutPipe();
        if (stdout != null && resources.poller().sawStdout()) {
            stdout.readOnce();
        }
        return woken;
    }

    private void tellWhatWasSeen() {
        ThreadSampler.Busy busy = unreportedThreads;
        if (busy != null && !runner.isAbandoned()) {
            unreportedThreads = null;
            listener.busyThreads(busy.threads(), busy.processes());
        }
        if (stoppedAtTerminal && !warnedOfTerminal) {
            warnedOfTerminal = true;
            supervisor
                    .stderr()
                    .write(Raw.bytes("scheduler: warning: the job of line "
                            + launch.invocation().line()
                            + " is stopped, as any job is that uses the terminal, for example to ask for a password; stop"
                            + " it with Ctrl-C or `scheduler cancel`, and give it its input another way\n"));
        }
        if (stepWaits && !toldOfStep && !runner.isAbandoned()) {
            toldOfStep = true;
            listener.stepWaits();
        }
    }

    /** Returns the nanoseconds until it is due again. A job whose output is being lost is stopped, as it can't succeed. */
    private long storeOutput() {
        PackedOutput packed = resources.files().packed();
        if (packed == null) {
            return Long.MAX_VALUE;
        }
        long untilDue = packed.storeIfDue();
        if (packed.hasFailed()) {
            impose(Cause.MISSING_OUTPUT, Signal.TERM);
        }
        return untilDue;
    }

    private void becomeLong() {
        isLong = true;
        for (ProcessStatus member : resources.tree().members()) {
            OomKiller.prefer(member.pid());
        }
        supervisor.sampler().watch(this);
        if (!runner.isAbandoned()) {
            listener.stillRunning();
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

    /** The first cause wins: a job that timed out is reported so, even if the run ends during its grace. */
    private void impose(Cause cause, int signal) {
        if (imposed == null) {
            imposed = cause;
        }
        terminate(signal);
    }

    private void terminate(int signal) {
        if (termination == null) {
            termination = new Termination(resources.tree(), supervisor.grace(), launch.mpi() != null);
        }
        termination.send(signal);
    }

    private boolean isUnkillable() {
        return termination != null && termination.isUnkillable();
    }

    private static String names(List<ProcessStatus> processes) {
        Set<String> names = new TreeSet<>();
        for (int i = 0; i < processes.size() && names.size() < NAMES_IN_A_WARNING; i++) {
            names.add(processes.get(i).name());
        }
        return String.join(", ", names);
    }
}
