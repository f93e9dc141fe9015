package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.batch.PbsAnswers.read;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.cluster.StandIns;

/** Jobs, as real OpenPBS described them. */
class PbsAnswersTest {
    private static final long GIGABYTE = 1L << 30;

    @TempDir
    Path folder;

    @Test
    void aHostHasTheSumOfItsChunks() throws IOException {
        Allocation job = allocation(read("qstat-f-running"), read("nodefile"));

        assertThat(job.grants()).containsExactly(new Grant("n1", 4), new Grant("n2", 4));
        assertThat(job.coresPerWorker()).isOne();
        assertThat(job.requeued()).isFalse();
        assertThat(job.warnings()).isEmpty();
    }

    @Test
    void aNodeNeedNotHaveItsHostsName() throws IOException {
        assertThat(allocation(read("qstat-f-fqdn"), read("nodefile-fqdn")).grants())
                .containsExactly(new Grant("n3.cluster.test", 1), new Grant("n4.cluster.test", 3), new Grant("n1", 2));
    }

    @Test
    void ofTheNodesWithoutAProcessOnlyTheFirstCanBeUsed() throws IOException {
        Allocation job = allocation(read("qstat-f-mixed"), read("nodefile-mixed"));

        assertThat(job.grants())
                .containsExactly(
                        new Grant("n1", 2, GIGABYTE, 0), new Grant("n4", 4, 3 * GIGABYTE, 2), new Grant("n3", 1, 0, 1));
        assertThat(job.here()).hasValue(job.grants().get(0));
        assertThat(job.warnings()).singleElement().asString().startsWith("doing without n2: ");
    }

    @Test
    void gpusThatPbsDoesNotNameAreAWarningWhereTheNodeHasMore() throws IOException {
        new PbsAnswers(folder).answer("pbsnodes", "node4 n3", read("pbsnodes-a-queues"));

        assertThat(allocation(read("qstat-f-mixed"), read("nodefile-mixed")).warnings())
                .last()
                .asString()
                .startsWith("n3: PBS has granted some of the GPUs without saying which");
    }

    @Test
    void aNodeFileThatTheUserHasShortenedIsRespected() throws IOException {
        Allocation job = allocation(read("qstat-f-fqdn"), "n3.cluster.test\n");

        assertThat(job.grants()).containsExactly(new Grant("n3.cluster.test", 1));
        assertThat(job.warnings()).isEmpty();
    }

    @Test
    void aChunkMaySpanTheVirtualNodesOfAHost() throws IOException {
        String job = """
                exec_host = n1/0*4+n1/1*0
                exec_vnode = (n1[0]:ncpus=2:mem=1gb+n1[1]:ncpus=2:mem=1gb:vmem=9gb)+(n1[1]:ngpus=1)
                Resource_List.select = ncpus=4:mem=2gb:vmem=9gb:mpiprocs=2:ompthreads=2+1:ncpus=0:ngpus=1
                """;
        Allocation allocation = allocation(job, "n1\nn1\n");

        assertThat(allocation.grants()).containsExactly(new Grant("n1", 4, 2 * GIGABYTE, 1));
        assertThat(allocation.coresPerWorker()).isEqualTo(2);
    }

    @Test
    void theCommandsAreFoundThroughPbsConfWherePathLacksThem() throws IOException {
        Map<String, String> environment = new PbsAnswers(Files.createDirectory(folder.resolve("bin")))
                .answer("qstat", "-f 7", read("qstat-f-running"))
                .environment();
        Path settings = Files.writeString(folder.resolve("pbs.conf"), "PBS_SERVER=head\nPBS_EXEC=" + folder + "\n");
        environment.putAll(Map.of("PATH", "/none", "PBS_CONF_FILE", "" + settings, "PBS_JOBID", "7"));
        environment.put("PBS_NODEFILE", PbsAnswers.FILES + "/nodefile.txt");

        assertThat(Allocation.detect(environment, "n1").orElseThrow().here()).hasValue(new Grant("n1", 4));
    }

    /** The job began at 20:03:24 with a minute, and had used 10 s of it when PBS last looked. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            suspended for 30 s              | 20:04:05 | 30 | 20:04:54
            its limit altered just now      | 20:04:05 |  0 | 20:04:24
            frozen, but not by PBS          | 20:03:34 | 30 | 20:04:24
            """)
    void onlyASuspensionMovesTheEnd(String description, String modified, int frozen, String end) throws IOException {
        Map<String, String> job =
                PbsAttributes.attributes(read("qstat-f-suspended").replace("20:03:35", modified));

        assertThat(PbsAllocation.end(job, "stime", Duration.ofSeconds(frozen)))
                .as(description)
                .hasValue(Instant.parse("2026-12-26T" + end + "Z"));
    }

    @Test
    void eachStateIsRead() throws IOException {
        PbsAnswers answers = new PbsAnswers(folder)
                .answer("qstat", "-f 22", read("qstat-f-suspended"))
                .answer("qstat", "-f 76", read("qstat-f-requeued"))
                .answer("qstat", "-f 20", read("qstat-fx-walltime-kill"))
                .answer("qstat", "-f 36", read("qstat-f-held-by-depend"));
        Backend pbs = Backend.named("pbs", answers.environment());

        assertThat(pbs.state("22")).isEqualTo(new BatchState.Suspended());
        assertThat(pbs.state("76"))
                .isEqualTo(new BatchState.Queued("Not Running: Insufficient amount of resource: host"));
        assertThat(pbs.state("20"))
                .isEqualTo(new BatchState.Ended("ended by PBS with status -29", OptionalInt.empty()));
        assertThat(pbs.state("36"))
                .isEqualTo(new BatchState.Queued("PBS holds it for 35.head, which was deleted before it ran", true));
        answers.answer("qstat", "-f 35.head", read("qstat-f-running"));
        assertThat(pbs.state("36")).isEqualTo(new BatchState.Queued("held"));
    }

    /** In the recording, job 18 had ended and job 9999 had never been. */
    @ParameterizedTest
    @ValueSource(strings = {"on", "off"})
    void theStandInsComplainAsOpenPbsDoes(String history) throws IOException {
        Map<String, String> environment = StandIns.environment("pbs", folder);
        Files.writeString(Files.createDirectories(folder.resolve("jobs/18")).resolve("state"), "F");
        if (history.equals("off")) {
            Files.createFile(folder.resolve("no-history"));
        }
        List<String> exchanges = List.of(read("messages-history-" + history).split("(?m)^\\$ ")).stream()
                .filter(exchange -> exchange.matches("(?s)(qstat -|qdel).*"))
                .toList();

        assertThat(exchanges).hasSize(6).allSatisfy(exchange -> {
            String line = exchange.lines().findFirst().orElseThrow();
            ExternalCommand.Result said =
                    ExternalCommand.of(line.split(" ")).environment(environment).run();
            assertThat(line + "\n" + said.stdout().replaceAll("(?m)^(?=.)", "stdout| ")
                            + said.stderr().replaceAll("(?m)^(?=.)", "stderr| ") + "status " + said.status() + "\n")
                    .isEqualTo(exchange);
        });
        assertThat(Backend.named("pbs", environment).state("18.head")).isInstanceOf(BatchState.Ended.class);
    }

    @Test
    void theStandInsFoldALongValueAsOpenPbsDoes() throws IOException {
        String real = read("qstat-f-mixed");
        Path job = Files.createDirectories(folder.resolve("jobs/17"));
        Files.writeString(job.resolve("state"), "R");
        Files.writeString(
                job.resolve("script"),
                "#PBS -l select=" + PbsAttributes.attributes(real).get("Resource_List.select"));

        assertThat(ExternalCommand.of("qstat", "-f", "17.head")
                        .environment(StandIns.environment("pbs", folder))
                        .run()
                        .stdout())
                .contains(real.substring(real.indexOf("    Resource_List.select"), real.indexOf("    stime")));
    }

    private Allocation allocation(String job, String nodeFile) throws IOException {
        Map<String, String> environment =
                new PbsAnswers(folder).answer("qstat", "-f 7", job).environment();
        environment.put("PBS_JOBID", "7");
        environment.put("PBS_NODEFILE", "" + Files.writeString(folder.resolve("nodes"), nodeFile));
        return Allocation.detect(environment, "n1").orElseThrow();
    }
}
