package taskfarm.schedule;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.Event;
import taskfarm.job.Needs;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.WalltimeFilter.TimeWindow;
import taskfarm.state.JobRecord;

/**
 * Records in the journal why jobs wait, other than for a free worker, so that {@code status} can show it. A record is
 * written only when the reasons change, and at most every ten seconds.
 */
final class WaitReasons {
    private static final long MILLIS_BETWEEN_CHECKS = 1_000;
    private static final long MILLIS_BETWEEN_RECORDS = 10_000;
    private static final int MOST_REASONS = 20;
    private static final String NO_HOST = "no host is taking jobs";

    private final HostPool pool;
    private final Backlog backlog;
    private final Admission admission;
    private final WalltimeFilter walltimeFilter;
    private final NameLimits limits;
    private final Map<String, Event.Wait> found = new LinkedHashMap<>();
    private List<Event.Wait> recorded = List.of();
    private long nextCheck;

    WaitReasons(HostPool pool, Backlog backlog, Admission admission, Dispatcher dispatcher) {
        this.limits = dispatcher.limits;
        this.pool = pool;
        this.backlog = backlog;
        this.admission = admission;
        this.walltimeFilter = dispatcher.walltimeFilter;
    }

    void update(Decisions decisions, long now) {
        if (now < nextCheck || !admission.haveAllHostsReported()) {
            return;
        }
        List<Event.Wait> waits = collect(now);
        nextCheck = now + MILLIS_BETWEEN_CHECKS;
        if (!waits.equals(recorded)) {
            nextCheck = now + MILLIS_BETWEEN_RECORDS;
            recorded = waits;
            decisions.record(new Event.Waiting(waits));
        }
    }

    private List<Event.Wait> collect(long now) {
        found.clear();
        for (JobQueue queue : admission.parked()) {
            if (found.size() < MOST_REASONS) {
                WaitingJob head = queue.head();
                add(queue.size(), head.record, pool.open().isEmpty() ? NO_HOST : admission.whyNot(queue, head.memory));
            }
        }
        for (List<JobRecord> delayed : admission.delayed()) {
            if (delayed.get(0).retries().hostsLost() > 0) {
                add(delayed.size(), delayed.get(0), "its lost host may still be running it");
            }
        }
        for (JobQueue queue : backlog.queues()) {
            collect(queue, now);
        }
        return List.copyOf(found.values());
    }

    private void collect(JobQueue queue, long now) {
        WaitingJob head = queue.head();
        if (limits.isReached(queue)) {
            add(queue.size(), head.record, limits.describe(queue));
            return;
        }
        HostState longest = null;
        boolean workerFree = false;
        for (HostState host : pool.open()) {
            if (queue.maxMemory(host) >= 0) {
                longest = longest == null || host.deadline.stopAt > longest.deadline.stopAt ? host : longest;
                workerFree |= host.free().workers() > 0;
            }
        }
        if (longest == null) {
            add(queue.size(), head.record, NO_HOST);
            return;
        }
        TimeWindow window =
                walltimeFilter.areEstimatesOverridden(now) ? TimeWindow.ENDLESS : walltimeFilter.on(longest, now);
        int late = queue.countOutside(window);
        add(late, head.record, "not expected to end before the allocation does");
        WaitingJob next = workerFree ? queue.first(Long.MAX_VALUE, window) : null;
        if (next != null) {
            add(queue.size() - late, next.record, reasonDespiteFreeWorker(queue, next));
        }
    }

    private static String reasonDespiteFreeWorker(JobQueue queue, WaitingJob next) {
        Demand demand = queue.demands.get(0);
        int gpus = demand.resources.gpus();
        int share = demand.resources.gpuShare();
        String amounts = (queue.needs.ranks() > 0 ? " ranks=" + queue.needs.ranks() : "")
                + (demand.resources.workers() > 1 ? " cores=" + demand.cores : "")
                + (gpus + share > 0 ? " gpus=" + Needs.gpusAsText(gpus, share) : "")
                + (next.memory + demand.resources.memory() > 0 ? " mem=" : "");
        if (!amounts.isEmpty()) {
            return "no host has room now for its" + amounts;
        } else if (!queue.retries.failedOn().isEmpty()) {
            return "its retry waits for a host with a better record";
        } else if (queue.retries.hostsLost() > 0) {
            return "kept apart from other jobs that were on lost hosts";
        }
        return "the free workers are kept for a wider job, or are on a host that keeps failing";
    }

    private void add(int jobs, JobRecord first, String reason) {
        Event.Wait known = found.get(reason);
        if (known != null) {
            found.put(reason, new Event.Wait(known.jobs() + jobs, known.firstSerial(), reason));
        } else if (jobs > 0 && found.size() < MOST_REASONS) {
            found.put(reason, new Event.Wait(jobs, first.job().serial(), reason));
        }
    }
}
