package taskfarm.schedule;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.state.JobRecord;

/**
 * Hands short jobs to busy workers ahead of time, so that they need not wait for the master between two jobs.
 *
 * <p>A queued job inherits the resources of the attempt before it, so it must have the same needs. It is not in the
 * journal until its worker reports that it has started it. To keep every other rule of placement as it is, only jobs
 * that are alike and unremarkable are handed ahead, and all are recalled as soon as their order could matter: when
 * something more urgent comes, when their {@link JobQueue} runs dry, and when nothing more may start.
 */
final class Prefetch {
    private static final long LONGEST_STATED_MILLIS = 1000;
    private static final long MILLIS_BEFORE_WALLTIME = 2000;

    private final Decisions decisions;
    private final Backlog backlog;
    private final Admission admission;
    private final HostPool pool;
    private final JobPlacement placement;
    private final NameLimits limits;
    private final LongSupplier ids;

    /** The queues that take jobs, and those among them whose workers have asked for more since the last look. */
    private final Set<Queue> open = new LinkedHashSet<>();

    private final Set<Queue> asking = new LinkedHashSet<>();

    /** One worker's queue, which passes from each of its attempts to the next. */
    static final class Queue {
        private final ArrayDeque<Queued> jobs = new ArrayDeque<>();
        private RunningAttempt running;
        private int wanted;

        private Queue(RunningAttempt running) {
            this.running = running;
        }
    }

    record Queued(Candidate candidate, Attempt attempt) {}

    Prefetch(
            Decisions decisions,
            Backlog backlog,
            Admission admission,
            HostPool pool,
            JobPlacement placement,
            NameLimits limits,
            LongSupplier ids) {
        this.decisions = decisions;
        this.backlog = backlog;
        this.admission = admission;
        this.pool = pool;
        this.placement = placement;
        this.limits = limits;
        this.ids = ids;
    }

    /** Opens a queue behind an attempt that was sent to a free worker. */
    void open(RunningAttempt running, int wanted) {
        if (wanted > 0 && mayGoAhead(running.candidate)) {
            Queue queue = new Queue(running);
            running.queue = queue;
            queue.wanted = wanted;
            open.add(queue);
            asking.add(queue);
        }
    }

    /** The job that the worker has started after this attempt; null where the master has queued none. */
    @Nullable
    Queued takeNext(RunningAttempt ended) {
        Queued next = ended.queue == null ? null : ended.queue.jobs.poll();
        if (next != null) {
            backlog.setHandedOut(next.attempt().serial(), false);
        }
        return next;
    }

    void passOn(RunningAttempt ended, RunningAttempt next, int wanted) {
        Queue queue = Objects.requireNonNull(ended.queue);
        next.queue = queue;
        queue.running = next;
        queue.wanted = wanted;
        asking.add(queue);
    }

    /** The worker will start none of these. */
    List<Queued> takeBack(RunningAttempt running) {
        Queue queue = running.queue;
        if (queue == null) {
            return List.of();
        }
        running.queue = null;
        open.remove(queue);
        queue.jobs.forEach(job -> backlog.setHandedOut(job.attempt().serial(), false));
        return List.copyOf(queue.jobs);
    }

    /** Called after the free workers have been served. Only a worker that has just reported gets more. */
    void update(Instant now) {

        if (backlog.takeEmptiedQueue() && !open.isEmpty()) {
            recall(queue -> queue.running.candidate.queue().size() == 0);
        }
        if (asking.isEmpty()) {
            return;
        }
        for (Queue queue : asking) {
            if (open.contains(queue)) {
                fill(queue, now);
            }
        }
        asking.clear();
    }

    void recallAll() {
        if (!open.isEmpty()) {
            recall(queue -> true);
        }
    }

    void recall(HostState host) {
        recall(queue -> queue.running.host == host);
    }

    void recall(BitSet serials) {
        recall(queue ->
                queue.jobs.stream().anyMatch(job -> serials.get(job.attempt().serial())));
    }

    private void recall(Predicate<Queue> which) {
        for (Iterator<Queue> queues = open.iterator(); queues.hasNext(); ) {
            Queue queue = queues.next();
            if (which.test(queue)) {
                queues.remove();
                if (!queue.jobs.isEmpty()) {
                    decisions.recall(queue.running.attempt.worker());
                }
            }
        }
    }

    /** A worker gets no more than half of its share of what is left, so the queues shrink towards the end of the list. */
    private void fill(Queue queue, Instant now) {
        RunningAttempt running = queue.running;
        HostState host = running.host;
        long millis = now.toEpochMilli();
        JobQueue source = running.candidate.queue();
        int most = Math.min(queue.wanted, source.size() / (2 * pool.workersUp()));
        if (running.isStopping()
                || !host.takesJobs(millis)
                || host.record.health().isSuspect()
                || host.deadline.stopAt - millis < MILLIS_BEFORE_WALLTIME) {
            return;
        }
        while (queue.jobs.size() < most) {
            Candidate next = placement.firstInOrder(host, millis);
            if (next == null
                    || next.queue() != source
                    || next.waiting().memory != running.candidate.waiting().memory
                    || !mayGoAhead(next)
                    || backlog.hasMpiJobBefore(next.waiting())) {
                return;
            }
            JobRecord job = next.waiting().record;
            Attempt like = queue.jobs.isEmpty()
                    ? running.attempt
                    : queue.jobs.getLast().attempt();
            Attempt attempt = new Attempt(
                    ids.getAsLong(),
                    job.job().serial(),
                    job.attempts() + 1,
                    like.worker(),
                    like.host(),
                    like.build(),
                    like.cores(),
                    like.memory(),
                    like.gpus(),
                    like.cpus(),
                    false,
                    now,
                    List.of());
            backlog.remove(source, next.waiting());
            backlog.setHandedOut(attempt.serial(), true);
            queue.jobs.add(new Queued(next, attempt));
            decisions.handAhead(job.job(), attempt, like.id(), running.attempt.id());
        }
    }

    private boolean mayGoAhead(Candidate candidate) {
        JobQueue queue = candidate.queue();
        JobRecord job = candidate.waiting().record;
        return queue.demands.size() == 1
                && candidate.demand().build.max() == 0
                && !limits.covers(queue)
                && queue.needs.checkpoint() == 0
                && queue.retries.hostsLost() == 0
                && queue.retries.failedOn().isEmpty()
                && !job.job().needs().mayWait()
                && candidate.waiting().time <= LONGEST_STATED_MILLIS
                && backlog.isLeastUrgent(candidate.waiting())
                && !admission.holdsAnyAbove(candidate.waiting().priority);
    }
}
