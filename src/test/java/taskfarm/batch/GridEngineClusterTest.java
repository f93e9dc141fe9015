package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.batch.Requests.patiently;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.cluster.TestCluster;
import taskfarm.os.Notices;
import taskfarm.os.Shell;

/** Against a real Grid Engine. One test, since starting it takes most of the time. */
@Tag("slow")
class GridEngineClusterTest {
    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @Test
    void aChainedJobStartsAgentsOnBothHostsAndGetsTermWhenCancelled(@TempDir Path folder) throws Exception {
        TestCluster.requireInstalled("/usr/bin/mpirun");
        cluster.startGridEngine();
        Backend sge = Backend.detect(cluster.forwarding("head", "qsub", "qstat", "qdel", "qconf", "qacct"))
                .orElseThrow();
        assertThat(cluster.on("head", "qconf", "-mattr", "queue", "h_rt", "48:00:00", "all.q")
                        .status())
                .isZero();
        assertThat(sge.nodes("")).singleElement().satisfies(kind -> {
            assertThat(List.of(kind.count(), kind.cpus())).containsExactly(2, 4);
            assertThat(kind.timeLimit()).hasDays(2);
        });
        String launch = folder + "/launch";
        String job = Shell.join(AllocationProbe.command("job", launch, "mpirun -n 2 sh -c 'echo rank on $(uname -n)'"));
        String script = "export PATH=/usr/bin:/bin; env -0 >" + launch + "; "
                + Shell.join(AllocationProbe.command("agents", AllocationProbe.REPORT + "; [ $3 = n1 ] || " + job))
                + "; echo \"from $SGE_O_WORKDIR\""
                + "; trap 'echo warned; exit' TERM; echo waiting; while sleep 0.05; do :; done";
        BatchRequest request = Requests.of(folder, 2, List.of("-l h_vmem=16G"), List.of("/bin/sh", "-c", script));

        String held = Requests.submit(sge, Requests.of(folder, 1, List.of("-h"), List.of("true")), "");
        String id = Requests.submit(sge, request, held);
        assertThat(sge.state(id)).isInstanceOf(BatchState.Queued.class);
        assertThat(sge.cancel(held, Notices.asLines(Assertions::fail))).isTrue();
        patiently().untilAsserted(() -> assertThat(Requests.output(request)).contains("waiting"));
        patiently().until(() -> sge.state(id) instanceof BatchState.Running);
        assertThat(sge.cancel(id, Notices.asLines(Assertions::fail))).isTrue();
        Requests.ended(sge, id);

        String output = Requests.output(request);
        assertThat(output).containsPattern("grants \\[n.:4, n.:4] here n. cores 1 task -1");
        assertThat(output.lines())
                .contains("minutes left 30", AllocationProbe.report("n1"), AllocationProbe.report("n2"), "warned");
        assertThat(output.lines()).contains("from " + request.directory(), "gigabytes [64, 64]");
        assertThat(output.lines().filter(line -> line.startsWith("rank"))).containsExactly("rank on n2", "rank on n2");
    }
}
