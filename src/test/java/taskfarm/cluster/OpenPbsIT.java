package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static taskfarm.cluster.Witness.HOLD;
import static taskfarm.cluster.Witness.eachOf;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Running;

/**
 * An ordinary user under real OpenPBS, which no package provides. These tests run only where they are named:
 * {@code OPENPBS_PREFIX=/opt/pbs ./run-tests.sh OpenPbsIT}.
 */
class OpenPbsIT extends OnCluster {
    private static final String SUBMIT = "scheduler submit jobs.txt ./job --backend pbs ";

    private Path distribution;

    @BeforeEach
    void enterOpenPbs() {
        String prefix = System.getenv("OPENPBS_PREFIX");
        assertThat(prefix)
                .as("OPENPBS_PREFIX, the folder of an OpenPBS installation")
                .isNotNull();
        cluster.startOpenPbs(prefix);
        distribution = becomeUser();
    }

    @AfterEach
    void emptyTheQueue() {
        cluster.on("head", "sh", "-c", "qselect | xargs -r qdel -W force");
    }

    @Test
    void theMainLineUsesEveryCpuAndGpuAndReportsOnlyTrueSuccesses() {
        String fates = "case $1 in 10) exit 3 ;; 11) kill -KILL $$ ;; esac";
        jobs.write(11, "", "echo $(id -un) $host $CUDA_VISIBLE_DEVICES; " + HOLD + "; " + fates);
        farm.write("jobs.txt", farm.read("jobs.txt").replaceAll("(?m)^\\. [1-4] ", "$0gpus=1"));
        Batch batch = qsub(
                "-l select=1:ncpus=3:host=n1+2:ncpus=4:ngpus=2",
                "mpjrun.sh -np 12 scheduler jobs.txt $PWD/job --keep-going");

        jobs.awaitStarts(11);
        jobs.release();

        assertThat(exited(1, batch.finish()).err()).doesNotContain("warning");
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("n1", 3L, "n3", 4L, "n4", 4L));
        assertThat(logs(4)).containsExactlyInAnyOrder("user n3 0", "user n3 1", "user n4 0", "user n4 1");
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(9));
        List<String> states = farm.column("state");
        assertThat(states.subList(0, 9)).containsOnly("succeeded");
        assertThat(states.subList(9, 11)).containsOnly("failed");
    }

    @Test
    void jobsThatAnswerQdelWithZeroAreNoSuccesses() {
        jobs.write(4, "", "");
        jobs.script("trap 'exit 0' TERM", HOLD);
        Batch batch = qsub("-l select=2:ncpus=2", RUN);
        jobs.awaitStarts(4);

        ask("head", "qdel " + batch.id());

        awaitEmptyQueue();
        awaitNothingLeft("n1", "n2", "n3", "n4");
        assertThat(farm.column("state")).containsOnly("interrupted");
    }

    @Test
    void jobsOnEveryNodeHaveTheSurroundingsOfTheSubmission() {
        jobs.write(8, "", "tool; " + HOLD);
        farm.script("mine/tool", "echo $PBS_O_WORKDIR $OMP_NUM_THREADS $(umask) \"$MINE\"");
        Running waiting = start(
                "head",
                "umask 027; PATH=$PWD/mine:$PATH OMP_NUM_THREADS=3 MINE='a, $b' " + SUBMIT
                        + "--nodes 2 --time 1m --wait");

        jobs.awaitStarts(8);
        jobs.release();

        exited(0, waiting.finish());
        assertThat(jobs.startsByHost().values()).containsExactly(4L, 4L);
        assertThat(logs(8)).containsOnly(farm.directory() + " 3 0027 a, $b");
        assertThat(farm.exists("jobs.txt.run/submission-0001.out.env")).isFalse();
    }

    @Test
    void aLongListGetsTheNodesThatTheQueueHas() {
        jobs.write(200, "", HOLD);
        ask("head", SUBMIT + "--time 10m");

        jobs.awaitStarts(8);

        assertThat(ask("head", "qstat -f")).contains("Resource_List.nodect = 2");
        ask("head", "scheduler cancel jobs.txt");
        awaitEmptyQueue();
    }

    @Test
    void submitAsksForTheGpusAndMemoryThatJobsNeed() {
        jobs.write(2, "gpus=1 mem=3G", "echo $host $CUDA_VISIBLE_DEVICES; flock -n alone sleep 1 || exit");

        assertThat(exited(0, run("head", SUBMIT + "--nodes 1 --time 1m --wait")).err())
                .doesNotContain("warning");

        assertThat(logs(2)).allMatch(log -> log.matches("n[34] [01]"));
    }

    @Test
    void theShippedScriptKeepsPathUmaskAndOmpthreads() {
        jobs.write(4, "", "echo $OMP_NUM_THREADS $SCHEDULER_CORES $(umask); " + HOLD);
        ask(
                "head",
                "qsub -v JOBFILE=jobs.txt,EXECUTABLE=./job -W umask=022 -l select=2:ncpus=4:ompthreads=2 "
                        + distribution + "/slurm/single-core.pbs");

        jobs.awaitStarts(4);
        jobs.release();

        awaitEmptyQueue();
        assertThat(jobs.startsByHost().values()).containsExactly(2L, 2L);
        assertThat(logs(4)).containsOnly("2 2 0022");
    }

    @Test
    void aChunkWithoutProcessesIsUsedOnTheFirstNodeAndNamedElsewhere() {
        jobs.write(3, "", HOLD);
        String idle = "1:ncpus=2:mpiprocs=0:host=";
        Batch batch = qsub("-l select=" + idle + "n1+" + idle + "n2+1:ncpus=1:host=n3", RUN);

        jobs.awaitStarts(3);
        jobs.release();

        assertThat(exited(0, batch.finish()).err()).contains("doing without n2: ", "mpiprocs=0");
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("n1", 2L, "n3", 1L));
    }

    @Test
    void aSuspensionKillsNoJobAndItsTimeIsGivenBack() {
        jobs.write(3, "", "echo $SCHEDULER_DEADLINE; " + HOLD);
        Batch batch = qsub("-l select=2:ncpus=1,walltime=70", RUN + " --host-timeout 6s --grace 1s");
        jobs.awaitStarts(2);

        asOperator("qsig", "-s", "suspend", batch.id());
        await().during(Duration.ofSeconds(30))
                .atMost(Farm.PATIENCE)
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> jobs.isRunning("1") && jobs.isRunning("2"));
        asOperator("qsig", "-s", "resume", batch.id());

        Farm.until("the farm has asked", () -> batch.err().contains("the allocation now ends at"));
        jobs.release();
        assertThat(exited(0, batch.finish()).err()).doesNotContain("lost");
        assertThat(jobs.starts()).hasSize(3);
        List<Long> ends = logs(3).stream().map(Long::valueOf).toList();
        assertThat(ends.get(2) - ends.get(0)).isBetween(25L, 45L);
    }

    @Test
    void waitingOutlastsASuspensionAndARequeue() throws IOException {
        jobs.write(1, "", HOLD);
        Running waiting = start(
                "head",
                SUBMIT + "--nodes 1 --walltime 10m --host-timeout 2s --setup '[[ ! -e starts ]] || sleep 20' --wait");
        jobs.awaitStarts(1);
        String id = statusFrom("head").get("batch_job").asText();

        asOperator("qsig", "-s", "suspend", id);
        Farm.until(
                "the run is suspended",
                () -> statusFrom("head").get("phase").asText().equals("suspended"));
        await().during(Duration.ofSeconds(15)).atMost(Farm.PATIENCE).until(() -> waiting.process()
                .isAlive());
        asOperator("qsig", "-s", "resume", id);
        Farm.until("it runs again", () -> ask("head", "qstat -f").contains("job_state = R"));
        // The second start takes longer than the lease lasts.
        asOperator("qrerun", id);
        jobs.awaitStarts(2);
        jobs.release();

        assertThat(exited(0, waiting.finish()).err()).doesNotContain("died");
    }

    @Test
    void anAllocationThatHasJoinedLeavesBeforeItsEnd() {
        jobs.write(3, "", HOLD);
        Running run = start("head", RUN + " -j 1 --grace 1s");
        jobs.awaitStarts(1);
        Batch lent = qsub("-l select=2:ncpus=1,walltime=30", "date +%s >began; scheduler join jobs.txt");
        jobs.awaitStarts(3);

        exited(0, lent.finish());

        assertThat(Instant.now().getEpochSecond())
                .isLessThanOrEqualTo(Long.parseLong(farm.read("began").strip()) + 30);
        jobs.release();
        exited(0, run.finish());
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(3));
    }

    @Test
    void aChainWhoseFirstLinkIsDeletedInTheQueueIsOver() {
        jobs.write(1, "", "");
        ask("head", SUBMIT + "--nodes 5 --walltime 5m --chain 2");

        ask("head", "qdel $(qselect -s Q)");

        assertThat(run("head", "scheduler status jobs.txt").out()).contains("will never start");
        ask("head", SUBMIT + "--nodes 1 --walltime 5m --wait");
        awaitEmptyQueue();
        assertThat(jobs.ends()).containsExactly("1");
    }

    @Test
    void jobsRunOnceWhileFourAllocationsEndOneAfterAnother() throws IOException {
        StaggeredAllocations.run(this, "--backend pbs --batch-option=-h", "qrls");
        awaitEmptyQueue();
    }

    @Test
    void theWaitRemovesTheAllocationsThatNoComputeNodeMay() {
        jobs.write(1, "", "");

        ask(
                "head",
                SUBMIT + "--allocations 3 --chain 1 --walltime 5m --wait --batch-option='-l select=1:ncpus=4:host=n1'");

        assertThat(ask("head", "qselect -s QH")).isEmpty();
    }

    @Test
    void aSubmittedRunOutlivesANode() {
        jobs.write(8, "", HOLD);
        Running waiting = start("head", SUBMIT + "--nodes 2 --walltime 10m --host-timeout 6s --wait");
        jobs.awaitStarts(8);
        assertThat(jobs.startsByHost()).containsOnlyKeys("n1", "n2");
        assertThat(ask("head", "qstat -f")).contains("tolerate_node_failures = all");

        // A MoM that dies is noticed at once, whereas PBS takes minutes to miss a silent host.
        assertThat(cluster.on("n2", "sh", "-c", "kill -KILL $(cat /run/pbs/mom_priv/mom.lock)")
                        .status())
                .isZero();
        Farm.until("PBS has missed n2", () -> ask("head", "pbsnodes n2").contains("down"));
        damage().crash("n2");
        jobs.release();

        exited(0, waiting.finish());
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(8));
        assertThat(jobs.starts()).hasSize(12);
    }

    @Test
    void aPlainMpirunStartsTheRanksOfItsJobAndIdleNodesAreGivenBack() {
        farm.script("rank", MpiJobsIT.RANK);
        farm.write("jobs.txt", "ranks=3 name=wide -- MINE=+ mpirun ./rank\nafter=wide -- ./rank hold\n");
        asOperator("qmgr", "-c", "set server flatuid = true");
        Batch batch = qsub("-l select=4:ncpus=2", MpiJobsIT.COMMANDS + " --release-idle");

        Farm.until("three nodes are free", () -> ask("head", "qstat -f").contains("Resource_List.nodect = 1"));
        asOperator("qmgr", "-c", "unset server flatuid");
        jobs.release();

        assertThat(exited(0, batch.finish()).err()).doesNotContain("warning");
        assertThat(farm.read("ranks1").lines())
                .hasSize(3)
                .allMatch(rank -> rank.endsWith(":1+"))
                .containsOnlyOnce(farm.column("host").get(0).split(",", -1)[1] + ":1+");
    }

    /** The script outlives PBS's TERM, so as to note the line's exit status. */
    private Batch qsub(String options, String line) {
        farm.script("batch", """
                trap : TERM
                cd "$PBS_O_WORKDIR" && PATH=$PBS_O_PATH && exec >batch.out 2>batch.err || exit
                """ + line + "\necho $? >batch.status");
        return new Batch(farm, ask("head", "qsub -V -j oe -l place=scatter " + options + " batch"), "batch");
    }

    private void asOperator(String... words) {
        var result = cluster.on("head", words);
        assertThat(result.status()).as(result.complaint()).isZero();
    }

    private void awaitEmptyQueue() {
        Farm.until("the queue is empty", () -> ask("head", "qstat").isEmpty());
    }

    private List<String> logs(int count) {
        return eachOf(count).stream()
                .map(job -> farm.read(job + ".slog").strip())
                .toList();
    }
}
