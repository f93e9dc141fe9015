package taskfarm.cluster;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;

import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;

/** An ordinary user's run takes each node's CPUs, memory and GPUs as SLURM granted them. */
class GrantsIT extends OnCluster {
    private static final String SHOW_GPUS = "echo $host:${CUDA_VISIBLE_DEVICES-none} >>gpus; " + HOLD;
    private static final String SCHEDULES_MEMORY = "SelectTypeParameters=CR_Core_Memory";

    @BeforeEach
    void asAnOrdinaryUser() {
        becomeUser();
    }

    @Test
    void theOriginalsLineUsesEveryCpuAndGpuOfMixedNodes() {
        jobs.script("", SHOW_GPUS);
        farm.write("jobs.txt", lines(1, 4, "gpus=1") + lines(5, 12, ""));
        Batch batch = sbatch("-w n2,n3,n4 --exclusive", "mpjrun.sh -np 13 scheduler jobs.txt ./job");
        jobs.awaitStarts(12);
        jobs.release();

        exited(0, batch.finish());
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("n2", 4L, "n3", 4L, "n4", 4L));
        assertThat(farm.read("gpus").lines()).containsOnlyOnce("n3:0", "n3:1", "n4:0", "n4:1");
    }

    @Test
    void soDoesARunInAnSallocShell() {
        jobs.write(8, "", SHOW_GPUS);
        Running run = salloc("-w n2,n3 --exclusive", RUN);
        jobs.awaitStarts(8);
        jobs.release();

        exited(0, run.finish());
        assertThat(farm.read("gpus").lines()).containsOnly("n2:none", "n3:0,1");
    }

    @Test
    void aRunInAStepWithoutGpusReachesThoseOfItsNode() {
        jobs.write(2, "gpus=1", SHOW_GPUS);
        Running run = salloc("-w n3 --exclusive", "srun -n1 " + RUN);
        jobs.awaitStarts(2);
        jobs.release();

        exited(0, run.finish());
        assertThat(farm.read("gpus").lines()).containsExactlyInAnyOrder("n3:0", "n3:1");
    }

    @Test
    void theFirstNodesGpusAreNotTakenForThoseOfANodeThatHasNone() {
        jobs.write(2, "", SHOW_GPUS);
        farm.script("both", RUN + "; echo $? >status");
        ask("head", "sbatch -n1 -w n3 --gpus=2 : -n1 -w n1 both");
        jobs.awaitStarts(2);
        jobs.release();

        farm.awaitFile("status");
        assertThat(farm.read("gpus").lines()).containsExactlyInAnyOrder("n3:0,1", "n1:none");
        Farm.until("the job has left the queue", () -> ask("head", "squeue -h").isEmpty());
    }

    @Test
    void whereMemoryIsNotScheduledANodeHasWhatSlurmSaysItHas() {
        configure("NodeName=n[1-2] CPUs=4 RealMemory=900");

        assertThat(memoryOfHosts("-w n1,n3 --mem=0")).containsExactlyInAnyOrder("n1 900M", "n3 4096M");
        assertThat(memoryOfHosts("-w n1,n2 -n5 --mem-per-cpu=200")).containsExactlyInAnyOrder("n1 800M", "n2 200M");
    }

    @Test
    void whereItIsEachNodeHasSlurmsOwnFigure() {
        configure(SCHEDULES_MEMORY, "NodeName=n[1-2] Sockets=1 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=3000");

        assertThat(memoryOfHosts("-w n1,n2 -n3 --hint=nomultithread --mem-per-cpu=500"))
                .containsExactlyInAnyOrder("n1 1000M", "n2 500M");
        assertThat(memoryOfHosts("-w n3,n4 --gpus=3 --mem-per-gpu=500"))
                .containsExactlyInAnyOrder("n3 1000M", "n4 500M");
    }

    @Test
    void whereOneJobsExcessWouldEndTheBatchStepJobsRunInAnother() {
        jobs.write(1, "", "tr '\\0' '\\n' </proc/$PPID/environ | grep -E '^SLURM_(OOM_KILL_STEP|STEP_ID)='");

        exited(0, sbatch("-n1", "SLURM_OOM_KILL_STEP=1 " + RUN).finish());

        assertThat(farm.read("1.slog").lines()).containsExactlyInAnyOrder("SLURM_OOM_KILL_STEP=0", "SLURM_STEP_ID=0");
    }

    @Test
    void clustersThatTheUserNamesForSubmittingAreNotAskedAboutThisJob() {
        jobs.write(1, "gpus=2", "echo $SCHEDULER_DEADLINE");

        Batch batch = sbatch("-w n2,n3 --exclusive --time=10", "SLURM_CLUSTERS=east,west " + RUN);

        assertThat(exited(0, batch.finish()).err()).doesNotContain("warning");
        assertThat(farm.read("1.slog")).matches("\\d+\n");
    }

    /** What each of two hosts has told the master. A job for each keeps the run going until both have. */
    private List<String> memoryOfHosts(String options) {
        String list = "scontrol show hostnames | sed 's/.*/. & host=&/' >hosts.txt; rm -rf hosts.txt.run; ";
        Result result =
                exited(0, sbatch(options, list + "scheduler hosts.txt true").finish());
        assertThat(result.err()).doesNotContain("warning");
        return Pattern.compile("joined\\s.*\\sname=(\\S+)\\s.*\\smem=(\\d+)")
                .matcher(farm.read("hosts.txt.run/journal-0001-0001.log"))
                .results()
                .map(GrantsIT::hostAndMemory)
                .toList();
    }

    private static String hostAndMemory(MatchResult joined) {
        return joined.group(1) + " " + (Long.parseLong(joined.group(2)) >> 20) + "M";
    }

    private static String lines(int first, int last, String settings) {
        return IntStream.rangeClosed(first, last)
                .mapToObj(job -> ". " + job + " " + settings + "\n")
                .collect(joining());
    }
}
