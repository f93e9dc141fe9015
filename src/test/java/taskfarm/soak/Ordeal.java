package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;
import taskfarm.job.Cause;
import taskfarm.job.Event;

/**
 * The rounds of a soak. In each, a fault strikes while a long job runs on its host and short ones flow. The fault lasts
 * until that job runs again, so an attempt that the farm failed to stop would meet its successor. Just before it, two
 * jobs are cancelled and a pipeline is redone, so the fault meets those requests half carried out.
 */
final class Ordeal {
    /** The jobs that were under way on a host that froze as a whole. Nothing there could stop them. */
    final Set<Integer> frozenJobs = new HashSet<>();

    /** What a worker was about to start, past its last check, when its agent or master froze. */
    final List<Trace> lateStarts = new ArrayList<>();

    private static final int LONG_JOBS = Site.HOSTS.size() * Pool.WORKERS_ON_A_HOST;

    private final Site site;
    private final SmallDisk disk;
    private final Workload workload;
    private final Random random;
    private final Pool pool;
    private int toRedo;

    private interface Remedy {
        void apply() throws IOException;
    }

    Ordeal(Site site, SmallDisk disk, Workload workload, Random random) throws IOException {
        this.site = site;
        this.disk = disk;
        this.workload = workload;
        this.random = random;
        this.pool = new Pool(site);
        toRedo = workload.addPipeline();
        pool.startMaster(anyHostBut(""));
        awaitSuccess(toRedo, 0);
    }

    /** Returns the host of the long job. */
    String round(int round, Fault fault, int shortJobs) throws IOException {
        String host = fault.atMaster ? pool.masterHost() : anyHostBut(pool.masterHost());
        int seen = site.events().size();
        int earlier = workload.jobs();
        // There is a long job for each worker, so the host gets one.
        workload.addLong(LONG_JOBS, round);
        Trace caught = keepLongJob(
                "on " + host, beat -> beat.job() > earlier && beat.host().equals(host));
        Trace stopped = keepLongJob("to cancel", beat -> beat.job() > earlier && beat.job() != caught.job());
        // It is sure to be waiting, as its prerequisite lasts until the release.
        int withdrawn = caught.job() + LONG_JOBS;
        cancelAndRedo(stopped.job(), withdrawn);

        toRedo = workload.addPipeline();
        int before = shortJobs * 3 / 4;
        int moment = workload.jobs() + 1 + random.nextInt(before / 2);
        workload.addShort(before);
        workload.release(round);
        site.until("job " + moment + " has ended", () -> {
            pool.checkMaster();
            return workload.highestEnded() >= moment;
        });
        if (fault.atMaster) {
            // The next master is started with --resume, which lifts cancellations.
            note(Trace.Kind.RETRY, stopped.job(), withdrawn);
        }
        Remedy remedy = strike(fault, host);
        workload.addShort(shortJobs - before);
        if (fault == Fault.FILL_DISK) {
            resumeAfterFullDisk();
        }
        awaitNextAttempt(caught, fault.toString());
        remedy.apply();
        workload.letGo(caught.job());
        if (!fault.atMaster) {
            note(Trace.Kind.RETRY, stopped.job(), withdrawn);
            assertDone(request("retry jobs.txt --lines " + stopped.job() + "," + withdrawn));
        }
        awaitNextAttempt(stopped, "its cancellation");
        workload.letGo(stopped.job());
        // Otherwise the next resume would make up for a request that was forgotten.
        for (int job : List.of(withdrawn, stopped.job() + LONG_JOBS, toRedo)) {
            awaitSuccess(job, seen);
        }
        return host;
    }

    /** Cancels the pool, and resumes what is left as a plain run. */
    void finish() {
        site.start(pool.masterHost(), "cancel jobs.txt").finish();
        pool.on(pool.masterHost()).finish();
        Result last = site.start(anyHostBut(""), Pool.RUN).finish();
        assertThat(last.status()).as(last.err()).isZero();
    }

    private Trace keepLongJob(String which, Predicate<Trace> wanted) {
        Trace[] found = {null};
        site.until("there is a long job " + which, () -> {
            pool.fillUp();
            found[0] = workload.longJob(wanted);
            return found[0] != null;
        });
        workload.keep(found[0].job());
        return found[0];
    }

    private void cancelAndRedo(int running, int waiting) throws IOException {
        note(Trace.Kind.REDO, toRedo);
        Running redo = request("retry jobs.txt --redo --lines " + toRedo);
        assertDone(request("cancel jobs.txt --lines " + running + "," + waiting));
        note(Trace.Kind.CANCEL, running, waiting);
        assertDone(redo);
    }

    private Running request(String words) {
        return site.start(anyHostBut(""), words);
    }

    private static void assertDone(Running request) {
        Result result = request.finish();
        assertThat(result.status()).as(result.err()).isZero();
    }

    private void note(Trace.Kind request, int... jobs) throws IOException {
        for (int job : jobs) {
            workload.note(request, job);
        }
    }

    private void awaitNextAttempt(Trace beat, String cause) {
        site.until("job " + beat.job() + " runs again after " + cause, () -> {
            pool.checkMaster();
            return workload.wasStartedAgain(beat);
        });
    }

    /** A worker's own note becomes a success only when the next master begins. */
    private void awaitSuccess(int job, int seen) {
        site.until("job " + job + " has succeeded", () -> {
            pool.checkMaster();
            boolean noted = false;
            for (Event event : eventsSince(seen)) {
                noted |= event instanceof Event.Passed note && note.attempt().serial() == job;
                if (event instanceof Event.Ended ended && ended.attempt().serial() == job) {
                    noted = false;
                    if (ended.outcome().cause() == Cause.SUCCESS) {
                        return true;
                    }
                } else if (noted && event instanceof Event.Began) {
                    return true;
                }
            }
            return false;
        });
    }

    private List<Event> eventsSince(int seen) {
        List<Event> events = site.events();
        return events.subList(seen, events.size());
    }

    private Remedy strike(Fault fault, String host) throws IOException {
        Running victim = pool.on(host);
        switch (fault) {
            case KILL_AGENT -> Site.signal("KILL", victim);
            case KILL_MASTER, TERMINATE_MASTER -> {
                Site.signal(fault == Fault.KILL_MASTER ? "KILL" : "TERM", victim);
                victim.finish();
                pool.startMaster(random.nextBoolean() ? host : anyHostBut(host));
            }
            case POWER_OFF_AGENT, POWER_OFF_MASTER -> {
                site.cluster.crash(host);
                if (fault.atMaster) {
                    pool.startMaster(anyHostBut(host));
                }
                return () -> site.cluster.boot(host);
            }
            case FREEZE_AGENT -> {
                return freezeAgent(host, victim);
            }
            case FREEZE_MASTER -> {
                Site.signal("STOP", victim);
                pool.startMaster(anyHostBut(host));
                return () -> {
                    thaw(host, victim);
                    assertFarmFailed(victim.finish(), "another master took over");
                };
            }
            case CUT_OFF_AGENT, CUT_OFF_MASTER -> {
                String cut = fault == Fault.CUT_OFF_AGENT ? host : pool.masterHost();
                site.cluster.cut(cut);
                return () -> site.cluster.mend(cut);
            }
            case FREEZE_HOST -> {
                return freezeAll(host, victim);
            }
            case FILL_DISK -> disk.fill();
            default -> throw new AssertionError(fault);
        }
        return () -> {};
    }

    private Remedy freezeAgent(String host, Running agent) {
        int seen = site.events().size();
        Site.signal("STOP", agent);
        return () -> {
            Set<Integer> lost = lostSince(seen, host);
            assertThat(thaw(host, agent)).as("late starts").allMatch(start -> lost.contains(start.job()));
        };
    }

    /** Wakes an agent or master that was given up, and returns what it started before it ended. */
    private List<Trace> thaw(String host, Running frozen) throws IOException {
        int seen = workload.record().size();
        Site.thaw(frozen);
        frozen.finish();
        Leftovers.awaitNone(site.cluster, List.of(host));
        List<Trace> late = workload.record().stream()
                .skip(seen)
                .filter(trace ->
                        trace.kind() == Trace.Kind.START && trace.host().equals(host))
                .toList();
        assertThat(late).as("late starts").hasSizeLessThanOrEqualTo(Pool.WORKERS_ON_A_HOST);
        lateStarts.addAll(late);
        return late;
    }

    /** An attempt that was being cancelled when its host was lost ends as cancelled. */
    private Set<Integer> lostSince(int seen, String host) {
        Set<Integer> lost = new HashSet<>();
        for (Event event : eventsSince(seen)) {
            if (event instanceof Event.Ended ended
                    && Set.of(Cause.HOST_LOST, Cause.CANCELLED)
                            .contains(ended.outcome().cause())
                    && ended.attempt().host().equals(host)) {
                lost.add(ended.attempt().serial());
            }
        }
        return lost;
    }

    private Remedy freezeAll(String host, Running agent) {
        int seen = site.events().size();
        Site.signal("STOP", agent);
        List<ProcessHandle> frozen = agent.process().descendants().toList();
        frozen.forEach(process -> Farm.kill("STOP", process.pid()));
        return () -> {
            frozenJobs.addAll(lostSince(seen, host));
            frozen.stream().filter(ProcessHandle::isAlive).forEach(process -> Farm.kill("CONT", process.pid()));
            Site.thaw(agent);
        };
    }

    private void resumeAfterFullDisk() throws IOException {
        String host = pool.masterHost();
        // An MPI job that ends gives room back, so the journal has to go on growing until it finds none.
        site.until("the master ends on the full disk", () -> {
            disk.fill();
            workload.addPipeline();
            return !pool.on(host).process().isAlive();
        });
        assertFarmFailed(pool.on(host).finish(), "No space left on device");
        // Agents that end give room back too.
        Leftovers.awaitNone(site.cluster);
        disk.fill();
        Result tooSoon = site.start(host, Pool.RUN).finish();
        assertThat(tooSoon.status()).as(tooSoon.err()).isIn(2, 70);
        assertThat(tooSoon.err()).contains("No space left on device");
        disk.makeRoom();
        pool.startMaster(anyHostBut(""));
    }

    private static void assertFarmFailed(Result result, String cause) {
        assertThat(result.status()).as(result.err()).isEqualTo(70);
        assertThat(result.err()).contains(cause);
    }

    private String anyHostBut(String excluded) {
        List<String> hosts = new ArrayList<>(Site.HOSTS);
        hosts.remove(excluded);
        return hosts.get(random.nextInt(hosts.size()));
    }
}
