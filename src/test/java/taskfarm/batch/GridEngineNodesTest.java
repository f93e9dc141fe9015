package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class GridEngineNodesTest {
    @Test
    void aHostCountsOnceWithItsMostGenerousQueueAndNotAtAllWhileDisabled() {
        String listing = """
                queuename                      qtype resv/used/tot. load_avg arch          states
                ---------------------------------------------------------------------------------
                all.q@n1                       BIP   0/0/4          1.32     lx-amd64
                \thl:mem_total=23.500G
                \tqf:s_rt=infinity
                \tqf:h_rt=02:00:00
                ---------------------------------------------------------------------------------
                long.q@n1                      BIP   0/0/4          1.32     lx-amd64      a
                \thl:mem_total=23.500G
                \tqf:s_rt=2:00:00:00
                \tqf:h_rt=3:00:00:00
                ---------------------------------------------------------------------------------
                all.q@n2                       BIP   0/0/4          1.32     lx-amd64      d
                \thl:mem_total=23.500G
                ---------------------------------------------------------------------------------
                all.q@n3                       BIP   0/0/4          -NA-     lx-amd64      au
                """;

        assertThat(NodeKind.group(GridEngineNodes.hosts(listing)))
                .containsExactly(new NodeKind(1, 4, 47L << 29, 0, Duration.ofDays(2)));
    }
}
