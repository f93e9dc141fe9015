package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.batch.ExternalCommand.Result;
import taskfarm.cluster.TestCluster;

/** {@code submit} on real SLURM daemons. */
class SubmitSlurmIT {
    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @RegisterExtension
    final Farm farm = new Farm();

    private Result onHead(String line) {
        String prepare = "PATH=$0/bin:$PATH; export XDG_CACHE_HOME=$0/../test-cache; ";
        return cluster.command("head", List.of("bash", "-c", prepare + line, Farm.HOME.toString()))
                .in(farm.directory().toString())
                .run();
    }

    private String queued() {
        return onHead("squeue -h -t PENDING").stdout();
    }

    @Test
    void sizesFromSettingsThenFromWhatWasMeasured() {
        farm.write("jobs.txt", ". a\n. b\n. c\n. d\n. e\n. f\n. g\n. h\n");
        farm.script("job", "echo $SLURM_JOB_NUM_NODES $SLURM_JOB_NAME");

        Result clueless = onHead("scheduler submit jobs.txt ./job");
        Result gpus = onHead("scheduler submit jobs.txt ./job --time 10m --gpus 1 --batch-option --mem=1G --dry-run");
        Result run = onHead("scheduler submit jobs.txt ./job --time 10m --walltime 15m --job-name 'a \"b\" $c' --wait");
        Result measured = onHead("scheduler submit jobs.txt ./job --dry-run");

        assertThat(clueless.status()).isEqualTo(2);
        assertThat(clueless.stderr()).contains("give --time");
        assertThat(gpus.stdout()).contains("#SBATCH --gres=gpu:2\n#SBATCH --mem=1G\n");
        assertThat(run.status()).as(run.stderr()).isZero();
        assertThat(run.stderr()).contains("2 nodes of 4 CPUs, 4G");
        assertThat(farm.read("h.slog")).isEqualTo("2 a \"b\" $c\n");
        assertThat(measured.stderr()).contains("8 jobs as measured earlier");
        assertThat(measured.stdout()).contains("--nodes=1\n", "--time=00:02:00\n");
    }

    @Test
    void aHeldChainShowsAsQueuedAndCancelRemovesAllOfIt() {
        farm.write("jobs.txt", ". a\n");
        String submit = "scheduler submit jobs.txt /bin/true --nodes 1 --walltime 5m ";

        Result refused = onHead(submit + "--queue nowhere");
        Result held = onHead(submit + "--chain 2 --batch-option=--hold");

        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.stderr()).contains("sbatch refused the job");
        assertThat(held.status()).as(held.stderr()).isZero();
        assertThat(queued()).hasLineCount(3);
        assertThat(onHead("scheduler status jobs.txt").stdout())
                .containsPattern("Queued as batch job \\d+ \\(allocation 1 of at most 3\\): JobHeldUser");
        assertThat(onHead(submit).stderr()).contains("already submitted");
        assertThat(onHead("scheduler cancel jobs.txt").stdout()).startsWith("cancelled");
        assertThat(queued()).isEmpty();
    }

    @Test
    void aChainOutlivesAKilledLinkAndAFullAllocationAndLeavesNothingQueued() {
        farm.write("jobs.txt", ". a\n. b\n. c\n");
        farm.script("job", """
                case $1$SCHEDULER_ATTEMPT in
                    b1) kill -KILL $PPID; exit 1 ;;
                    c1) sleep 1000 ;;
                esac
                echo $1 >>done""");

        Result result = onHead("scheduler submit jobs.txt ./job -j 1 --walltime 12s --grace 1s --host-timeout 2s"
                + " --chain 5 --wait");

        assertThat(result.status()).as(result.stderr()).isZero();
        assertThat(farm.read("done")).isEqualTo("a\nb\nc\n");
        assertThat(farm.read("jobs.txt.run/submission-0001.out")).contains("allocation 3 of at most 6");
        assertThat(queued()).isEmpty();
    }

    @Test
    void waitGivesBackAnAllocationWhoseFirstNodeHasDied() {
        farm.write("jobs.txt", ". a\n");
        farm.script("job", "echo up >started; sleep 1000");
        CompletableFuture<Result> waiting = CompletableFuture.supplyAsync(() -> onHead("scheduler submit jobs.txt ./job"
                + " -j 1 --nodes 2 --walltime 1h --host-timeout 2s --batch-option=--nodelist=n3,n4 --wait"));
        farm.awaitFile("started");

        cluster.crash("n3");
        Result result = waiting.join();
        cluster.boot("n3");

        assertThat(result.status()).as(result.stderr()).isEqualTo(70);
        assertThat(result.stderr()).contains("giving its allocation back", "without a word");
    }
}
