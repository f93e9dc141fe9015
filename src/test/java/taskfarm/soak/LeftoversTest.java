package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.cluster.TestCluster;

/** The soak's search for processes can fail. */
class LeftoversTest {
    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @Test
    void objectsToAnOrphanInASessionOfItsOwnEvenOneThatLooksLikeANodesFirstProcess() {
        Leftovers.awaitNone(cluster);

        cluster.on("n4", "sh", "-c", "setsid --fork sleep infinity </dev/null >/dev/null 2>&1");

        assertThatThrownBy(() -> Leftovers.assertNone(cluster))
                .hasMessageContainingAll("processes left", "n4: ", "sleep infinity");
    }
}
