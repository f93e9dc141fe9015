package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;
import taskfarm.job.Cause;
import taskfarm.job.Event;

/**
 * The rounds of a soak. In each, a fault strikes while a long job runs on its host and short ones flow. The fault lasts
 * until that job runs again, so an attempt that the farm failed to stop would meet its successor.
 */
final class Ordeal {
    /** The jobs that were under way on a host that froze as a whole. Nothing there could stop them. */
    final Set<Integer> frozenJobs = new HashSet<>();

    /** For each agent that froze, the jobs that it had yet to start. A worker may have been about to, past its last check. */
    final List<Set<Integer>> unstartedJobs = new ArrayList<>();

    private final Site site;
    private final SmallDisk disk;
    private final Workload workload;
    private final Random random;
    private final Pool pool;

    private interface Remedy {
        void apply() throws IOException;
    }

    Ordeal(Site site, SmallDisk disk, Workload workload, Random random) {
        this.site = site;
        this.disk = disk;
        this.workload = workload;
        this.random = random;
        this.pool = new Pool(site);
        pool.startMaster(anyHostBut(""));
    }

    /** Returns the host of the long job. */
    String round(int round, Fault fault, int shortJobs) throws IOException {
        String host = fault.atMaster ? pool.masterHost() : anyHostBut(pool.masterHost());
        Trace caught = placeLongJob(host, round);
        int before = shortJobs * 3 / 4;
        int moment = workload.jobs() + 1 + random.nextInt(before / 2);
        workload.addShort(before);
        workload.release(round, caught);
        site.until("job " + moment + " has ended", () -> {
            pool.checkMaster();
            return workload.highestEnded() >= moment;
        });
        Remedy remedy = strike(fault, host);
        workload.addShort(shortJobs - before);
        if (fault == Fault.FILL_DISK) {
            resumeAfterFullDisk();
        }
        site.until("job " + caught.job() + " runs again after " + fault, () -> {
            pool.checkMaster();
            return workload.wasStartedAgain(caught);
        });
        remedy.apply();
        workload.letGo(caught);
        return host;
    }

    /** Cancels the pool, and resumes what is left as a plain run. */
    void finish() {
        site.start(pool.masterHost(), "cancel jobs.txt").finish();
        pool.on(pool.masterHost()).finish();
        Result last = site.start(anyHostBut(""), Pool.RUN).finish();
        assertThat(last.status()).as(last.err()).isZero();
    }

    /** There is a long job for each worker, so the host gets one. */
    private Trace placeLongJob(String host, int round) throws IOException {
        int earlier = workload.jobs();
        workload.addLong(Site.HOSTS.size() * Pool.WORKERS_ON_A_HOST, round);
        Trace[] found = {null};
        site.until("a long job runs on " + host, () -> {
            pool.fillUp();
            found[0] = workload.longJobOn(host, earlier);
            return found[0] != null;
        });
        return found[0];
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
                    Site.thaw(victim);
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
            Set<Integer> unstarted = lostSince(seen, host);
            workload.record().stream()
                    .filter(trace -> trace.host().equals(host))
                    .forEach(trace -> unstarted.remove(trace.job()));
            unstartedJobs.add(unstarted);
            Site.thaw(agent);
        };
    }

    private Set<Integer> lostSince(int seen, String host) {
        Set<Integer> lost = new HashSet<>();
        for (Event event : site.events().subList(seen, site.events().size())) {
            if (event instanceof Event.Ended ended
                    && ended.outcome().cause() == Cause.HOST_LOST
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
        assertFarmFailed(pool.on(host).finish(), "No space left on device");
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
