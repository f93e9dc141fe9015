package taskfarm.schedule;

import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.State;
import taskfarm.state.RunState;

/** Checks each event against the farm's guarantees, with bookkeeping that is independent of the planner's. */
public final class Ledger {
    private final Map<Integer, Job> listed = new HashMap<>();
    private final Map<Integer, Long> succeededBy = new HashMap<>();
    private final Map<Integer, Attempt> running = new HashMap<>();
    private final Map<String, HostUsage> hosts = new HashMap<>();
    private final Map<String, Integer> byBuild = new HashMap<>();
    private final BitSet busyWorkers = new BitSet();
    private final Map<Integer, Map<Integer, Long>> sawAtStart = new HashMap<>();
    private final Set<Integer> cancelled = new HashSet<>();
    private final Set<Long> ids = new HashSet<>();
    private final Map<Long, Integer> noted = new HashMap<>();
    private int lastFreed;
    private Event.Began lastBegan;
    private CommandTemplate template;

    public void accept(Event event) {
        if (event instanceof Event.Began began && !began.equals(lastBegan)) {
            lastBegan = began;
            template = began.template();
            acceptNotes();
            running.clear();
            hosts.clear();
            byBuild.clear();
            busyWorkers.clear();
        } else if (event instanceof Event.Listed line) {
            listed.put(line.job().serial(), line.job());
        } else if (event instanceof Event.Joined joined) {
            hosts.put(joined.host().name(), new HostUsage(joined));
        } else if (event instanceof Event.Left left && left.reason().equals(Event.Left.RELEASED)) {
            check(
                    hosts.values().removeIf(host -> host.joined.hostId() == left.hostId() && host.cores == 0),
                    "a busy host is given back",
                    left);
        } else if (event instanceof Event.Started started) {
            start(started.attempt());
        } else if (event instanceof Event.Ended ended) {
            end(ended);
        } else if (event instanceof Event.Passed note) {
            noted.put(note.attempt().id(), note.attempt().serial());
        } else if (event instanceof Event.Cancelled cancel) {
            cancel.serials().forEachUpTo(listed.size(), cancelled::add);
        } else if (event instanceof Event.Retried retry) {
            retry.serials().forEachUpTo(listed.size(), this::reopen);
        } else if (event instanceof Event.Reopened reopened) {
            reopen(reopened.serial());
        } else if (event instanceof Event.Revoked revoked) {
            succeededBy.remove(revoked.serial(), revoked.attemptId());
        }
    }

    /** No job is lost or invented, and a success is one only where an attempt succeeded. */
    public void compare(RunState state) {
        sawAtStart.forEach((serial, saw) -> check(
                !succeededBy.containsKey(serial) || saw.equals(prerequisitesOf(serial)),
                "a success stands on a result that is gone",
                serial));
        check(state.jobs() == listed.size(), "a job is lost", state.jobs());
        check(state.count(State.SUCCEEDED) == succeededBy.size(), "successes differ", succeededBy.size());
        check(state.count(State.RUNNING) == running.size(), "running jobs differ", running);
    }

    /** The attempt that each prerequisite has succeeded with, or 0. */
    private Map<Integer, Long> prerequisitesOf(int serial) {
        Map<Integer, Long> attempts = new HashMap<>();
        for (String name : listed.get(serial).needs().after()) {
            listed.forEach((other, job) -> {
                if (other != serial && job.needs().name().matches(name.replace("*", ".*"))) {
                    attempts.put(other, succeededBy.getOrDefault(other, 0L));
                }
            });
        }
        return attempts;
    }

    /** The successes that a master had no time to record. */
    private void acceptNotes() {
        noted.forEach((id, serial) -> {
            if (!cancelled.contains(serial)) {
                succeededBy.put(serial, id);
            }
        });
        noted.clear();
    }

    private void reopen(int serial) {
        cancelled.remove(serial);
        succeededBy.remove(serial);
    }

    private void start(Attempt attempt) {
        // Its worker may have started it from its queue, a moment before the cancellation.
        check(
                !cancelled.contains(attempt.serial()) || attempt.worker() == lastFreed,
                "a cancelled job starts",
                attempt);
        check(!succeededBy.containsKey(attempt.serial()), "a success runs again", attempt);
        check(running.put(attempt.serial(), attempt) == null, "two attempts at once", attempt);
        check(ids.add(attempt.id()), "an id is used again", attempt);

        if (listed.get(attempt.serial()).needs().mayWait()) {
            sawAtStart.put(attempt.serial(), prerequisitesOf(attempt.serial()));
            check(
                    !sawAtStart.get(attempt.serial()).containsValue(0L),
                    "a job starts before its prerequisites",
                    attempt);
        }

        Build build = template.build(attempt.build());
        int withBuild = byBuild.merge(build.name(), 1, Integer::sum);
        check(build.max() == 0 || withBuild <= build.max(), "a build is over its max", attempt);
        Needs own = listed.get(attempt.serial()).needs();
        int ranks = Math.max(1, own.ranks());
        int cores = Math.max(own.cores(), build.needs().cores());
        check(
                attempt.allCores() == ranks * Math.max(1, cores) && (own.ranks() > 0 || attempt.cores() == cores),
                "wrong cores",
                attempt);
        check(
                attempt.byHost().stream().mapToInt(part -> part.gpus().size()).sum()
                        == ranks * Math.max(own.gpus(), build.needs().gpus()),
                "wrong GPUs",
                attempt);
        check(attempt.memory() >= own.memory() + build.needs().memory(), "too little memory", attempt);
        for (Attempt part : attempt.byHost()) {
            check(!busyWorkers.get(part.worker()), "two attempts on one worker", attempt);
            busyWorkers.set(part.worker());
            check(own.host().isEmpty() || own.host().equals(part.host()), "wrong host", attempt);
            hosts.get(part.host()).take(part, memoryOf(part, attempt), gpuShareOf(attempt));
        }
    }

    /** The attempt states the memory of its first host's ranks. */
    private static long memoryOf(Attempt part, Attempt whole) {
        return whole.parts().isEmpty()
                ? whole.memory()
                : whole.memory() / whole.parts().get(0).ranks() * (part.cores() / whole.cores());
    }

    private int gpuShareOf(Attempt attempt) {
        int share = listed.get(attempt.serial()).needs().gpuShare();
        return share == 0 || template.build(attempt.build()).needs().gpus() > 0 ? Needs.WHOLE_GPU : share;
    }

    private void end(Event.Ended ended) {
        Attempt attempt = ended.attempt();
        check(running.remove(attempt.serial(), attempt), "an attempt ends that isn't running", attempt);

        lastFreed = attempt.worker();
        noted.remove(attempt.id());
        byBuild.merge(attempt.build(), -1, Integer::sum);
        for (Attempt part : attempt.byHost()) {
            busyWorkers.clear(part.worker());
            hosts.get(part.host()).release(part, memoryOf(part, attempt), gpuShareOf(attempt));
        }
        if (ended.outcome().cause() == Cause.SUCCESS) {
            check(!cancelled.contains(attempt.serial()), "a cancelled job succeeds", attempt);
            succeededBy.put(attempt.serial(), attempt.id());
        }
    }

    private static void check(boolean holds, String otherwise, Object detail) {
        if (!holds) {
            throw new AssertionError(otherwise + ": " + detail);
        }
    }

    private static final class HostUsage {
        private final Event.Joined joined;
        private final Set<Integer> cpus = new HashSet<>();
        private final Map<String, Integer> gpus = new HashMap<>();
        private int cores;
        private long memory;

        HostUsage(Event.Joined joined) {
            this.joined = joined;
        }

        void take(Attempt attempt, long bytes, int gpuShare) {
            int place = attempt.worker() - joined.firstWorker();
            cores += Math.max(1, attempt.cores());
            memory += bytes;
            check(place >= 0 && place < joined.workers(), "another host's worker", attempt);
            check(cores <= joined.workers() && memory <= joined.host().memory(), "oversubscribed", attempt);
            attempt.gpus()
                    .forEach(gpu -> check(
                            joined.host().gpus().contains(gpu)
                                    && gpus.merge(gpu, gpuShare, Integer::sum) <= Needs.WHOLE_GPU,
                            "GPU",
                            attempt));
            attempt.cpus().forEach(cpu -> check(cpus.add(cpu), "a CPU is shared", attempt));
        }

        void release(Attempt attempt, long bytes, int gpuShare) {
            cores -= Math.max(1, attempt.cores());
            memory -= bytes;
            attempt.gpus().forEach(gpu -> gpus.merge(gpu, -gpuShare, Integer::sum));
            attempt.cpus().forEach(cpus::remove);
        }
    }
}
