package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.List;
import taskfarm.batch.ExternalCommand.Result;
import taskfarm.cluster.TestCluster;
import taskfarm.e2e.Farm;

/** The processes on the nodes, less each node's process 1, its daemons and the {@code ps} that looks. */
final class Leftovers {
    private Leftovers() {}

    static void awaitNone(TestCluster cluster) {
        awaitNone(cluster, Site.HOSTS);
    }

    static void awaitNone(TestCluster cluster, List<String> hosts) {
        await().atMost(Farm.PATIENCE).untilAsserted(() -> assertNone(cluster, hosts));
    }

    static void assertNone(TestCluster cluster) {
        assertNone(cluster, Site.HOSTS);
    }

    private static void assertNone(TestCluster cluster, List<String> hosts) {
        List<String> found = new ArrayList<>();
        for (String host : hosts) {
            Result listed = cluster.on(host, "ps", "-e", "-ww", "-o", "pid=,args=");
            assertThat(listed.status()).as(listed.complaint()).isZero();
            listed.stdout()
                    .lines()
                    .map(String::strip)
                    .filter(line -> !line.matches("1 .*|\\d+ (munged|slurmd|ps)( .*)?"))
                    .forEach(line -> found.add(host + ": " + line));
        }
        assertThat(found).as("processes left").isEmpty();
    }
}
