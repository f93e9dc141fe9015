package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.cluster.TestCluster;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Running;
import taskfarm.job.Event;

/** One master outlives many agents, each of which joins, takes a job, and is killed, terminated or frozen. */
class ChurnSoakIT {
    private static final int JOINS = Integer.getInteger("soak.joins", 12);
    private static final int WAVES = Math.max(2, (JOINS + Site.HOSTS.size() - 1) / Site.HOSTS.size());

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void theMasterStaysFlatOverJoinsAndLosses() throws IOException {
        System.out.println("churn: at least " + JOINS + " joins to come");
        Site site = new Site(farm, cluster, farm.path("run"));
        farm.write("jobs.txt", ". 3600\n".repeat(JOINS + 10));
        Running master = site.start("head", "jobs.txt sleep -nostdout --quiet --stay -j 1 --host-timeout 5s");
        site.until("the master runs a job", () -> site.count(Event.Started.class) > 0);
        ProcessHandle jvm = master.process().children().findFirst().orElseThrow();
        assertThat(jvm.info().command().orElseThrow()).as("what is watched").endsWith("/java");
        long pid = jvm.pid();
        Random random = new Random(Site.SEED);
        List<Footprint> seen = new ArrayList<>();
        for (int wave = 1; wave <= WAVES; wave++) {
            wave(site, random, wave % 10 == 0);
            Footprint now = seen.isEmpty() ? Footprint.of(pid) : settled(pid, seen.get(0));
            seen.add(now);
            if (wave == 1 || wave % 5 == 0 || wave == WAVES) {
                System.out.println("churn, " + site.count(Event.Left.class) + " joins and losses: " + now);
            }
        }
        assertThat(site.count(Event.Left.class)).isGreaterThanOrEqualTo((long) WAVES * Site.HOSTS.size());
        Footprint.assertFlatMemory(seen);
        Leftovers.awaitNone(cluster);
    }

    private static void wave(Site site, Random random, boolean freezes) {
        long joined = site.count(Event.Joined.class) + Site.HOSTS.size();
        List<Running> agents = new ArrayList<>();
        Site.HOSTS.forEach(host -> agents.add(site.start(host, "join jobs.txt -j 1")));
        site.until("all have joined", () -> {
            // On a busy machine an agent may give up before it is let in.
            for (int i = 0; i < agents.size(); i++) {
                if (!agents.get(i).process().isAlive()) {
                    agents.set(i, site.start(Site.HOSTS.get(i), "join jobs.txt -j 1"));
                }
            }
            return site.count(Event.Joined.class) >= joined;
        });
        agents.forEach(agent -> Site.signal(freezes ? "STOP" : random.nextBoolean() ? "KILL" : "TERM", agent));
        site.until("all are lost", () -> site.count(Event.Left.class) == site.count(Event.Joined.class) - 1);
        if (freezes) {
            agents.forEach(Site::thaw);
        }
        agents.forEach(Running::finish);
    }

    /** Links are torn down in the background. */
    private static Footprint settled(long pid, Footprint first) throws IOException {
        await().atMost(Farm.PATIENCE).untilAsserted(() -> Footprint.of(pid).assertBackAt(first));
        return Footprint.of(pid);
    }
}
