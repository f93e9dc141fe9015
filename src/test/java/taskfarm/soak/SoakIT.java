package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.cluster.TestCluster;
import taskfarm.e2e.Farm;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.os.Units;

/** Tries to lose work. The defaults are the short version; docs/development.md has the command for the full one. */
class SoakIT {
    private static final int JOBS = Integer.getInteger("soak.jobs", 1800);
    private static final int FAULTS = Integer.getInteger("soak.faults", 6);

    /** A host that is lent outside an allocation stands alone, so an MPI job must fit on one. */
    private static final int RANKS = 2;

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @RegisterExtension
    final Farm farm = new Farm();

    private final Instant began = Instant.now();

    @Test
    void noFaultLosesOverlapsOrRepeatsAJob() throws IOException {
        say("at least " + JOBS + " jobs and " + FAULTS + " faults to come");
        try (SmallDisk disk = SmallDisk.mount(farm.path("disk"), (8 << 20) + 1000L * JOBS)) {
            cluster.restart();
            Site site = new Site(farm, cluster, disk.path().resolve("run"));
            Random random = new Random(Site.SEED);
            Workload workload = new Workload(farm, RANKS);
            Ordeal ordeal = new Ordeal(site, disk, workload, random);
            int round = 0;
            for (Fault fault : faults(random)) {
                // Enough of them that the journal outgrows its last page on a full disk.
                String host = ordeal.round(++round, fault, Math.max(200, (JOBS + FAULTS - 1) / FAULTS));
                say("round " + round + ": " + fault + ", with a long job on " + host);
            }
            ordeal.finish();
            Leftovers.awaitNone(cluster);
            audit(site, workload, ordeal);
        }
    }

    private static List<Fault> faults(Random random) {
        List<Fault> faults = new ArrayList<>();
        for (int i = 0; i < FAULTS; i++) {
            faults.add(Fault.values()[i % Fault.values().length]);
        }
        Collections.shuffle(faults, random);
        return faults;
    }

    private void audit(Site site, Workload workload, Ordeal ordeal) throws IOException {
        List<Event> journal = site.replayAfresh();
        Set<String> late = ordeal.lateStarts.stream().map(Trace::token).collect(Collectors.toSet());
        List<Trace> record = workload.record().stream()
                .filter(t -> !late.contains(t.token()))
                .toList();
        Set<Integer> mayHaveWoken = new HashSet<>(ordeal.frozenJobs);
        ordeal.lateStarts.forEach(start -> mayHaveWoken.add(start.job()));
        Farm.Result log = site.start("n1", "log jobs.txt").finish();
        assertThat(log.status()).as(log.err()).isZero();
        List<Audit.Breach> breaches =
                new ArrayList<>(Audit.of(workload.specs(), journal, record, log.out(), mayHaveWoken));
        int woken = late.size() + excuse(breaches, ordeal.frozenJobs);
        Set<Integer> longJobs = record.stream()
                .filter(t -> t.kind() == Trace.Kind.BEAT)
                .map(Trace::job)
                .collect(Collectors.toSet());
        List<Audit.Breach> unstored = breaches.stream()
                .filter(breach -> breach.kind() == Audit.Kind.UNSTORED && !longJobs.contains(breach.job()))
                .toList();
        breaches.removeAll(unstored);
        // A tenth of a second is at most a hundred jobs for each of 16 workers.
        assertThat(unstored)
                .hasSizeLessThanOrEqualTo(100 * 16 * (site.folder.segments(1).size() - 1));
        say(unstored.size() + " short jobs ran again, as their master had died before it heard of them");
        say("seed " + Site.SEED + ": " + workload.jobs() + " jobs, "
                + record.stream().filter(t -> t.kind() == Trace.Kind.START).count() + " attempts, "
                + site.folder.segments(1).size() + " journal segments, endings " + endings(journal));
        say("no process left; " + breaches.size() + " breaches; "
                + woken
                + " jobs woke on a frozen host after they had been given to another");
        assertThat(breaches).isEmpty();
        assertThat(workload.jobs()).isGreaterThanOrEqualTo(JOBS);
        JsonNode status = new ObjectMapper()
                .readTree(site.start("n1", "status jobs.txt --json").finish().out());
        assertThat(status.get("succeeded").asInt()).isEqualTo(workload.jobs());

        List<Trace> withoutJob1 = record.stream().filter(t -> t.job() != 1).toList();
        assertThat(Audit.of(workload.specs(), journal, withoutJob1, log.out(), mayHaveWoken))
                .as("the audit of a record that lacks a job")
                .anyMatch(breach -> breach.kind() == Audit.Kind.FALSE_SUCCESS);
    }

    /** Removes the overlaps and repeats of these jobs, and returns how many of them had any. */
    private static int excuse(List<Audit.Breach> breaches, Set<Integer> jobs) {
        List<Audit.Breach> excused = breaches.stream()
                .filter(breach -> jobs.contains(breach.job()))
                .filter(breach -> breach.kind() == Audit.Kind.OVERLAP || breach.kind() == Audit.Kind.REPEATED)
                .toList();
        breaches.removeAll(excused);
        return (int) excused.stream().map(Audit.Breach::job).distinct().count();
    }

    static Map<Cause, Integer> endings(List<Event> journal) {
        Map<Cause, Integer> endings = new TreeMap<>();
        for (Event event : journal) {
            if (event instanceof Event.Ended ended) {
                endings.merge(ended.outcome().cause(), 1, Integer::sum);
            }
        }
        return endings;
    }

    private void say(String line) {
        System.out.println("soak, " + Units.duration(Duration.between(began, Instant.now())) + ": " + line);
    }
}
