package taskfarm.schedule;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.Event;

/** Tells the journal why jobs wait, other than for a free worker: on a change, and at most every few seconds. */
final class WaitReasons {
    private static final long MILLIS_BETWEEN_LOOKS = 1_000;
    private static final long MILLIS_BETWEEN_RECORDS = 10_000;
    private static final int MOST_REASONS = 20;
    private static final String NO_HOST = "no host is taking jobs";

    private final Fleet fleet;
    private final Backlog backlog;
    private final Admission admission;
    private final TimeLeft timeLeft;
    private final Map<String, Event.Wait> found = new LinkedHashMap<>();
    private List<Event.Wait> recorded = List.of();
    private long nextLook;

    WaitReasons(Fleet fleet, Backlog backlog, Admission admission, TimeLeft timeLeft) {
        this.fleet = fleet;
        this.backlog = backlog;
        this.admission = admission;
        this.timeLeft = timeLeft;
    }

    void update(Decisions decisions, long now) {
        if (now < nextLook || !admission.isReported()) {
            return;
        }
        List<Event.Wait> waits = look(now);
        nextLook = now + MILLIS_BETWEEN_LOOKS;
        if (!waits.equals(recorded)) {
            nextLook = now + MILLIS_BETWEEN_RECORDS;
            recorded = waits;
            decisions.record(new Event.Waiting(waits));
        }
    }

    private List<Event.Wait> look(long now) {
        found.clear();
        for (Lane lane : admission.aside()) {
            if (found.size() < MOST_REASONS) {
                WaitingJob head = lane.head();
                add(lane.size(), head.record, fleet.open().isEmpty() ? NO_HOST : admission.whyNot(lane, head.memory));
            }
        }
        for (List<JobRecord> delayed : admission.delayed()) {
            if (delayed.get(0).setbacks.hostsLost() > 0) {
                add(delayed.size(), delayed.get(0), "its lost host may still be running it");
            }
        }
        for (Lane lane : backlog.lanes()) {
            look(lane, now);
        }
        return List.copyOf(found.values());
    }

    private void look(Lane lane, long now) {
        WaitingJob head = lane.head();
        Member longest = null;
        boolean workerFree = false;
        for (Member member : fleet.open()) {
            if (lane.mostMemory(member) >= 0) {
                longest = longest == null || member.deadline.stopAt > longest.deadline.stopAt ? member : longest;
                workerFree |= member.free().workers() > 0;
            }
        }
        if (longest == null) {
            add(lane.size(), head.record, NO_HOST);
            return;
        }
        Window window = timeLeft.isDefied(now) ? Window.ENDLESS : timeLeft.on(longest, now);
        int late = lane.countOutside(window);
        add(late, head.record, "not expected to end before the allocation does");
        WaitingJob next = workerFree ? lane.first(Long.MAX_VALUE, window) : null;
        if (next != null) {
            add(lane.size() - late, next.record, besideFreeWorker(lane, next));
        }
    }

    private static String besideFreeWorker(Lane lane, WaitingJob next) {
        Demand demand = lane.demands.get(0);
        String amounts = (demand.room.workers() > 1 ? " cores=" + demand.cores : "")
                + (demand.room.gpus() > 0 ? " gpus=" + demand.room.gpus() : "")
                + (next.memory + demand.room.memory() > 0 ? " mem=" : "");
        if (!amounts.isEmpty()) {
            return "no host has room now for its" + amounts;
        } else if (!lane.setbacks.failedOn().isEmpty()) {
            return "its retry waits for a host with a better record";
        } else if (lane.setbacks.hostsLost() > 0) {
            return "kept apart from other jobs that were on lost hosts";
        }
        return "the free workers are kept for a wider job, or are on a host that keeps failing";
    }

    private void add(int jobs, JobRecord first, String reason) {
        Event.Wait known = found.get(reason);
        if (known != null) {
            found.put(reason, new Event.Wait(known.jobs() + jobs, known.firstSerial(), reason));
        } else if (jobs > 0 && found.size() < MOST_REASONS) {
            found.put(reason, new Event.Wait(jobs, first.job.serial(), reason));
        }
    }
}
