package taskfarm.schedule;

import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.state.JobRecord;

/**
 * Chooses the hosts that {@code --release-idle} gives back. A host is kept unless all that is still to run fits into what is
 * free on the others now, or can't run on it. That covers the jobs that wait, those that wait for prerequisites, and the retries
 * that are to be expected, so a release never delays a job that is known.
 */
final class IdleHosts {
    private static final long MILLIS_BETWEEN_LOOKS = 500;

    private static final long SHORTEST_CALM_MILLIS = 2000;

    /** A look takes time for each job that is held, so with many it is made more rarely. */
    private static final int JOBS_FOR_A_MILLISECOND = 20;

    private final Policy policy;
    private final HostPool pool;
    private final Backlog backlog;
    private final Admission admission;
    private final AttemptResults results;
    private final Decisions decisions;
    private final Set<HostState> unneeded = new LinkedHashSet<>();
    private final Map<HostState, Resources> room = new LinkedHashMap<>();

    /** The hosts that the batch system is being asked about, each with why it was lost meanwhile, if it was. */
    private final Map<HostState, String> leaving = new LinkedHashMap<>();

    private long nextLook;
    private boolean isOver;
    private boolean hasOneChance;
    private boolean waitsForMpi;
    private long firstLook;
    private int lastCount;
    private long lastChange;

    IdleHosts(
            Policy policy,
            HostPool pool,
            Backlog backlog,
            Admission admission,
            AttemptResults results,
            Decisions decisions) {
        this.policy = policy;
        this.pool = pool;
        this.backlog = backlog;
        this.admission = admission;
        this.results = results;
        this.decisions = decisions;
    }

    void limit(boolean once, boolean afterMpi) {
        hasOneChance = once;
        waitsForMpi = afterMpi;
    }

    /** Returns whether any host has been closed. */
    boolean release(boolean startsJobs, long now) {
        if (!policy.releaseIdle()
                || now < nextLook
                || isOver
                || !leaving.isEmpty()
                || !admission.haveAllHostsReported()) {
            return false;
        }
        firstLook = nextLook == 0 ? now : firstLook;
        nextLook = now + MILLIS_BETWEEN_LOOKS;
        unneeded.clear();
        pool.open().stream().filter(host -> host.canBeReleased && host.isIdle()).forEach(unneeded::add);
        if (startsJobs && !unneeded.isEmpty()) {
            keepWhatIsNeeded();
        }
        if (waitsForMpi && !unneeded.isEmpty() && isAnyMpiJobLeft(startsJobs)) {
            unneeded.clear();
        }
        lastChange = unneeded.size() == lastCount ? lastChange : now;
        lastCount = unneeded.size();
        if (unneeded.isEmpty() || (hasOneChance && !isWorthTheChance(now))) {
            return false;
        }
        isOver = hasOneChance;
        for (HostState host : unneeded) {
            pool.close(host, now);
            leaving.put(host, "");
        }
        decisions.release(unneeded.stream().map(host -> host.id).toList());
        return true;
    }

    /** The batch system may end the agent of a host that it takes back before it answers, so that is no loss yet. */
    boolean excuses(HostState host, String loss) {
        return leaving.replace(host, loss) != null;
    }

    /**
     * Returns the hosts that have turned out to be lost, with the reasons.
     *
     * @param refusal empty where the batch system has taken the hosts back
     */
    Map<HostState, String> answered(String refusal, Instant now) {
        Map<HostState, String> lost = new LinkedHashMap<>();
        leaving.forEach((host, loss) -> {
            if (refusal.isEmpty()) {
                pool.remove(host);
                decisions.record(new Event.Left(now, host.id, Event.Left.RELEASED));
            } else if (!loss.isEmpty()) {
                lost.put(host, loss);
            } else if (!host.resultsUntrusted) {
                pool.reopen(host);
            }
        });
        leaving.clear();
        if (!refusal.isEmpty()) {
            isOver = true;
            decisions.record(new Event.Noted(
                    now, "--release-idle: the batch system refuses (" + refusal + "), so the run keeps its hosts"));
        }
        return lost;
    }

    /** One that waits counts too, as it could start before the batch system has answered. */
    private boolean isAnyMpiJobLeft(boolean startsJobs) {
        for (HostState host : pool.open()) {
            for (RunningAttempt running : host.running()) {
                if (running.mpi != null) {
                    return true;
                }
            }
        }
        for (JobQueue queue : backlog.queues()) {
            if (startsJobs && queue.size() > 0 && queue.needs.ranks() > 0) {
                return true;
            }
        }
        return startsJobs
                && admission.toCome().anyMatch(record -> record.job().needs().ranks() > 0);
    }

    /** All that can go are idle, or half of them, and no other has followed for a tenth of the run so far. */
    private boolean isWorthTheChance(long now) {
        long all = pool.open().stream().filter(host -> host.canBeReleased).count();
        return unneeded.size() == all
                || (2L * unneeded.size() >= all
                        && now - lastChange >= Math.max(SHORTEST_CALM_MILLIS, (now - firstLook) / 10));
    }

    private void keepWhatIsNeeded() {
        room.clear();
        pool.open().stream()
                .sorted(Comparator.comparing(unneeded::contains))
                .forEach(host -> room.put(host, host.free()));
        for (JobQueue queue : backlog.queues()) {
            keepFor(queue, queue.largestMemory(), queue.size(), null);
        }
        Map<String, Alike> toCome = new LinkedHashMap<>();
        admission.toCome().forEach(record -> {
            JobQueue queue = backlog.queueFor(record, "");
            toCome.computeIfAbsent(queue.key, key -> new Alike(queue)).add(record);
        });
        for (Alike jobs : toCome.values()) {
            keepFor(jobs.queue, jobs.largestMemory, jobs.count, null);
            nextLook += jobs.count / JOBS_FOR_A_MILLISECOND;
        }
        keepForRetries();
    }

    /** A retry prefers another host, and one after running out of memory asks for twice as much. */
    private void keepForRetries() {
        double expected = 0;
        for (HostState host : pool.open()) {
            for (RunningAttempt running : host.running()) {
                if (running.mpi != null
                        || running.record().retries().charged() >= policy.retries()
                        || unneeded.isEmpty()) {
                    continue;
                }
                JobQueue queue = running.candidate.queue();
                long memory = running.candidate.waiting().memory;
                if (queue.maxMemory(host) < 2 * memory) {
                    HostState largest = Collections.max(room.keySet(), Comparator.comparingLong(queue::maxMemory));
                    unneeded.remove(largest);
                }
                expected += results.failureRate();
                if (expected > 0) {
                    expected--;
                    keepFor(queue, memory, 1, host);
                }
            }
        }
    }

    private void keepFor(JobQueue queue, long memory, int jobs, @Nullable HostState notOn) {
        int atOnce = Math.min(jobs, policy.limits().getOrDefault(queue.needs.name(), jobs));
        for (Demand demand : queue.demands) {
            if (unneeded.stream().anyMatch(host -> demand.memoryLeft(host, host.capacity()) >= 0)
                    && !place(queue, demand, memory, atOnce, notOn)) {
                unneeded.removeIf(host -> demand.memoryLeft(host, host.capacity()) >= 0);
            }
        }
    }

    /** Takes room for the jobs, on the hosts that are kept anyway first. Returns whether there is enough. */
    private boolean place(JobQueue queue, Demand demand, long memory, int jobs, @Nullable HostState notOn) {
        Resources each = demand.with(memory);
        int ranks = Math.max(1, queue.needs.ranks());
        long left = (long) jobs * ranks;
        for (Map.Entry<HostState, Resources> entry : room.entrySet()) {
            HostState host = entry.getKey();
            int fitting = demand.accepts(host) && !host.equals(notOn)
                    ? entry.getValue().holds(each)
                    : 0;
            // An MPI job isn't scattered, so it can count only on a gap that holds all of it, or on a whole host of its
            // own allocation.
            boolean isWhole = entry.getValue().workers() == host.capacity().workers();
            int taken = (int) Math.min(
                    left,
                    ranks > 1 && pool.groups().size() > 1
                            ? 0
                            : isWhole && fitting < ranks ? fitting : fitting / ranks * ranks);
            if (taken > 0) {
                entry.setValue(entry.getValue().minus(fitting < ranks ? host.capacity() : each.times(taken)));
                unneeded.remove(host);
                left -= taken;
            }
        }
        return left == 0;
    }

    /** Jobs that will share a queue. */
    private static final class Alike {
        final JobQueue queue;
        int count;
        long largestMemory;

        Alike(JobQueue queue) {
            this.queue = queue;
        }

        void add(JobRecord record) {
            count++;
            largestMemory = Math.max(largestMemory, record.job().needs().memory());
        }
    }
}
