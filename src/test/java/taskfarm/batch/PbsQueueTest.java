package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.batch.PbsAnswers.read;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Queues, as real OpenPBS described them. Of four nodes, n3 and node4 have GPUs. The queue {@code gpu} owns node4,
 * {@code long} takes n1 and n2 by their label, and {@code any} routes to both. The server allows 12 hours.
 */
class PbsQueueTest {
    private static final long GIGABYTE = 1L << 30;
    private static final NodeNeeds MEMORY = new NodeNeeds(1, GIGABYTE, 0);
    private static final NodeNeeds GPU = new NodeNeeds(1, 0, 1);

    private PbsAnswers answers;

    @BeforeEach
    void record(@TempDir Path folder) throws IOException {
        answers = new PbsAnswers(folder)
                .answer("qstat", "-B -f", read("qstat-B-f"))
                .answer("qstat", "-Q -f", read("qstat-Q-f"))
                .answer("pbsnodes", "-a", read("pbsnodes-a-queues"));
    }

    @Test
    void aQueueHasItsOwnNodesAndLimits() {
        assertThat(pbs().nodes("")).containsExactly(kind(2, 4, 0, 12), kind(1, 4, 2, 12));
        assertThat(pbs().nodes("long@head")).containsExactly(kind(2, 4, 0, 48));
        assertThat(pbs().nodes("any")).containsExactly(kind(2, 4, 0, 48), kind(1, 4, 2, 48));
        // A user may hold 3 CPUs there, and this one only 2.
        assertThat(pbs().nodes("gpu")).containsExactly(kind(1, 2, 2, 2));
    }

    @Test
    void nodesThatAreDownCountOnlyWhereAllAre() throws IOException {
        long memory = 24_681_188L << 10;
        answers.answer("pbsnodes", "-a", read("pbsnodes-a"));
        assertThat(pbs().nodes("")).containsExactly(new NodeKind(2, 24, memory, 0, Duration.ofHours(12)));

        answers.answer("pbsnodes", "-a", read("pbsnodes-a").replace("state = free", "state = offline"));
        assertThat(pbs().nodes("")).extracting(NodeKind::cpus).containsExactly(24, 10);
    }

    @Test
    void likeNodesAreOneKindThoughTheirMemoryDiffersALittle() throws IOException {
        answers.answer("pbsnodes", "-a", read("pbsnodes-a").replaceFirst("24681188kb", "24681000kb"));

        assertThat(pbs().nodes("")).containsExactly(new NodeKind(2, 24, 24_681_000L << 10, 0, Duration.ofHours(12)));
    }

    @Test
    void memoryAndGpusAreAskedForWhereJobsNeedThem() {
        assertThat(pbs().script(request(2, "", NodeNeeds.NONE))).contains("select=2:ncpus=4:mpiprocs=4\n");
        assertThat(pbs().script(request(2, "", MEMORY))).contains("select=2:ncpus=4:mpiprocs=4:mem=4096mb\n");
        // That queue gives a job 6 GB in all.
        assertThat(pbs().script(request(2, "long", MEMORY))).contains(":mem=3072mb\n");
        assertThat(pbs().script(request(1, "", GPU))).contains("select=1:ncpus=4:mpiprocs=4:ngpus=2\n");
    }

    @Test
    void aRequestThatCannotServeTheJobsIsAWarning() {
        assertThat(pbs().warnings(request(3, "", NodeNeeds.NONE))).isEmpty();
        assertThat(pbs().warnings(request(1, "", GPU))).isEmpty();

        assertThat(pbs().warnings(request(4, "", NodeNeeds.NONE)))
                .singleElement()
                .asString()
                .contains("only 3 such nodes");
        assertThat(pbs().warnings(request(2, "", GPU)))
                .singleElement()
                .asString()
                .contains("only 1 such node,");
        assertThat(pbs().warnings(request(1, "long", GPU)))
                .singleElement()
                .asString()
                .startsWith("jobs need GPUs");
    }

    @Test
    void aJobOfSeveralNodesOutlivesOneWherePbsKnowsHow() throws IOException {
        String tolerate = "#PBS -W tolerate_node_failures=all\n";
        BatchRequest request = request(2, "", NodeNeeds.NONE);
        answers.answer("qstat", "--version", "pbs_version = 23.06.06\n");
        assertThat(pbs().script(request)).contains(tolerate);
        assertThat(Backend.named("torque", answers.environment()).script(request))
                .doesNotContain(tolerate);

        answers.answer("qstat", "--version", "pbs_version = 14.1.2\n");
        assertThat(pbs().script(request)).doesNotContain(tolerate);
    }

    private Backend pbs() {
        return Backend.named("pbs", answers.environment());
    }

    private static NodeKind kind(int count, int cpus, int gpus, int hours) {
        return new NodeKind(count, cpus, 4 * GIGABYTE, gpus, Duration.ofHours(hours));
    }

    private static BatchRequest request(int nodes, String queue, NodeNeeds needs) {
        return new BatchRequest(
                nodes,
                0,
                needs,
                Duration.ZERO,
                queue,
                "",
                "",
                List.of(),
                List.of(),
                "/w",
                "/w/out",
                List.of("true"),
                false);
    }
}
