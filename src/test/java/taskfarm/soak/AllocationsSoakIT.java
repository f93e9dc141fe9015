package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.cluster.TestCluster;
import taskfarm.e2e.Farm;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.journal.LeaseRecord;
import taskfarm.os.Units;
import taskfarm.state.Roster;

/**
 * Tries to lose work in a run of {@code --allocations} under SLURM. In each round a fault strikes the master while short
 * jobs flow and requests are under way, and a long job in another allocation must not notice.
 */
class AllocationsSoakIT {
    private static final int JOBS = Integer.getInteger("soak.jobs", 1800) / 5;
    private static final int FAULTS = Integer.getInteger("soak.takeovers", 3);
    private static final int NODES = Integer.getInteger("soak.nodes", 2);
    private static final int WORKERS_ON_A_HOST = 3;
    private static final int WORKERS = Site.HOSTS.size() * WORKERS_ON_A_HOST;

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @RegisterExtension
    final Farm farm = new Farm();

    private final Instant began = Instant.now();
    private Site site;
    private Workload workload;

    /** A soak of N faults takes the first N, again from the top. */
    private enum Fault {
        FREEZE_MASTER,
        CANCEL_ITS_BATCH_JOB,
        KILL_MASTER,
        CUT_OFF_ITS_NODE,
        POWER_OFF_ITS_NODE,
        KILL_ITS_BATCH_SCRIPT
    }

    @Test
    void noChangeOfMasterLosesOverlapsOrRepeatsAJob() throws IOException {
        site = new Site(farm, cluster, farm.path("run"));
        workload = new Workload(farm, NODES == 1 ? 2 : WORKERS_ON_A_HOST + 1);
        int toRedo = workload.addPipeline();
        done(site.start(
                "head",
                "submit jobs.txt ./job --pack-logs --quiet --stay --host-timeout 20s --grace 2s --walltime 2h --chain "
                        + FAULTS + " --nodes " + NODES + " --allocations " + Site.HOSTS.size() / NODES + " -j "
                        + NODES * WORKERS_ON_A_HOST));
        for (int round = 1; round <= FAULTS; round++) {
            Fault fault = Fault.values()[(round - 1) % Fault.values().length];
            toRedo = round(round, fault, toRedo);
            say("round " + round + ": " + fault);
        }
        awaitAllDone();
        done(site.start("head", "cancel jobs.txt --drain"));
        site.until(
                "the queue is empty",
                () -> cluster.on("head", "squeue", "-h").stdout().isEmpty());
        Leftovers.awaitNone(cluster);

        List<Event> journal = site.replayAfresh();
        String log = done(site.start("head", "log jobs.txt"));
        List<Audit.Breach> breaches =
                new ArrayList<>(Audit.of(workload.specs(), journal, workload.record(), log, Set.of()));
        // Each round has checked that only an allocation's end withdraws a result.
        breaches.removeIf(breach -> breach.kind() == Audit.Kind.REVOKED);
        say(workload.jobs() + " jobs, " + site.folder.segments(1).size() + " masters, endings "
                + SoakIT.endings(journal) + ", " + site.count(Event.Revoked.class) + " withdrawn; " + breaches.size()
                + " breaches");
        assertThat(breaches).isEmpty();
    }

    /** Returns the head of a pipeline for the next round to redo. */
    private int round(int round, Fault fault, int toRedo) throws IOException {
        awaitAllDone();
        int earlier = workload.jobs();
        // The work comes first, since queued allocations are held without it.
        workload.addLong(WORKERS, round);
        site.until("every node works", () -> hostsUp().size() == Site.HOSTS.size());
        int seen = site.events().size();
        LeaseRecord master = LeaseRecord.read(site.folder.claimFile(site.folder.latestMaster()));
        Set<String> elsewhere = hostsUp().stream()
                .filter(joined -> !joined.allocation().equals(master.batchJob().id()))
                .map(joined -> joined.host().name())
                .collect(Collectors.toSet());
        Trace spanning = keep(beat -> beat.job() > earlier && elsewhere.contains(beat.host()));
        Trace cancelled = keep(beat -> beat.job() > earlier && beat.job() != spanning.job());
        done(site.start("head", "cancel jobs.txt --lines " + cancelled.job()));
        workload.note(Trace.Kind.CANCEL, cancelled.job());
        workload.note(Trace.Kind.REDO, toRedo);
        done(site.start("head", "retry jobs.txt --redo --lines " + toRedo));
        int head = workload.addPipeline();
        int shortJobs = JOBS / FAULTS;
        int moment = workload.jobs() + shortJobs / 4;
        workload.addShort(shortJobs * 3 / 4);
        workload.release(round);
        site.until("job " + moment + " has ended", () -> workload.highestEnded() >= moment);

        Runnable remedy = strike(fault, master);
        workload.addShort(shortJobs / 4);
        site.until("another master has taken over", () -> since(seen).anyMatch(Event.TookOver.class::isInstance));
        workload.note(Trace.Kind.RETRY, cancelled.job());
        done(site.start("head", "retry jobs.txt --lines " + cancelled.job()));
        // The fault lasts until the jobs that it has hit run again, so an attempt that lived on would meet its
        // successor.
        site.until(
                "all but the two long jobs are done", () -> site.state().count(State.SUCCEEDED) >= workload.jobs() - 4);
        remedy.run();
        workload.letGo(cancelled.job());
        workload.letGo(spanning.job());
        awaitAllDone();

        assertThat(workload.wasStartedAgain(spanning))
                .as("%s started again", spanning)
                .isFalse();
        if (fault == Fault.FREEZE_MASTER || fault == Fault.KILL_MASTER) {
            assertThat(since(seen)).noneMatch(event -> event instanceof Event.Left || event instanceof Event.Revoked);
        }
        assertThat(since(seen))
                .noneMatch(event -> event instanceof Event.Revoked revoked
                        && since(0).anyMatch(other -> other instanceof Event.Started started
                                && started.attempt().id() == revoked.attemptId()
                                && elsewhere.contains(started.attempt().host())));
        return head;
    }

    private Runnable strike(Fault fault, LeaseRecord master) {
        String host = master.host();
        String pid = "" + master.process().pid();
        String id = master.batchJob().id();
        switch (fault) {
            case FREEZE_MASTER -> {
                cluster.on(host, "kill", "-STOP", pid);
                return () -> {
                    cluster.on(host, "kill", "-CONT", pid);
                    site.until("the old master has ended", () -> !cluster.on(host, "kill", "-0", pid)
                            .succeeded());
                };
            }
            case CANCEL_ITS_BATCH_JOB -> cluster.on("head", "scancel", id);
            case KILL_MASTER -> cluster.on(host, "kill", "-KILL", pid);
            case CUT_OFF_ITS_NODE -> {
                cluster.cut(host);
                return () -> {
                    cluster.mend(host);
                    cluster.on("head", "scancel", id);
                };
            }
            case POWER_OFF_ITS_NODE -> {
                cluster.crash(host);
                return () -> {
                    cluster.boot(host);
                    cluster.on("head", "scancel", id);
                };
            }
            case KILL_ITS_BATCH_SCRIPT -> cluster.on(host, "sh", "-c", "kill -KILL $(ps -o ppid= -p $0)", pid);
        }
        return () -> {};
    }

    private Trace keep(Predicate<Trace> wanted) throws IOException {
        site.until("there is such a long job", () -> workload.longJob(wanted) != null);
        Trace found = workload.longJob(wanted);
        workload.keep(found.job());
        return found;
    }

    private void awaitAllDone() {
        site.until("every job has succeeded", () -> site.state().count(State.SUCCEEDED) == workload.jobs());
    }

    /** Those of a batch job that has just been cancelled don't count. */
    private List<Event.Joined> hostsUp() {
        List<String> running = cluster.on("head", "squeue", "-h", "-t", "R", "-o", "%i")
                .stdout()
                .lines()
                .toList();
        Roster roster = site.state().roster();
        return roster.hosts().stream()
                .filter(joined -> roster.isUp(joined.hostId()) && running.contains(joined.allocation()))
                .toList();
    }

    private Stream<Event> since(int seen) {
        return site.events().stream().skip(seen);
    }

    private static String done(Farm.Running command) {
        Farm.Result result = command.finish();
        assertThat(result.status()).as(result.err()).isZero();
        return result.out();
    }

    private void say(String line) {
        System.out.println(
                "soak of allocations, " + Units.duration(Duration.between(began, Instant.now())) + ": " + line);
    }
}
