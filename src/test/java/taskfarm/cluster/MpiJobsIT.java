package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;

/** Jobs with {@code ranks=} and {@code --release-idle}, as an ordinary user. Each rank writes down where it is. */
class MpiJobsIT extends OnCluster {
    static final String COMMANDS = "scheduler jobs.txt --commands --keep-going --quiet --grace 2s";

    /** It holds a lock for as long as it lives, and with {@code hold} ignores TERM and runs until there is a file {@code go}. */
    static final String RANK = """
rank=${OMPI_COMM_WORLD_RANK-$SLURM_PROCID}
exec 9>"$SCHEDULER_JOB.$rank.lock"
flock -n 9 || echo "$SCHEDULER_JOB.$rank" >>overlaps
echo "$(uname -n):$OMP_NUM_THREADS$MINE${CUDA_VISIBLE_DEVICES:+:$CUDA_VISIBLE_DEVICES}" >>"ranks$SCHEDULER_JOB"
[[ $1 != hold ]] || { trap '' TERM; until [[ -e go ]]; do sleep 0.1; done; }
""";

    @BeforeEach
    void writeRank() {
        TestCluster.requireInstalled("/usr/bin/mpirun");
        farm.script("rank", RANK);
        becomeUser();
    }

    @Test
    void aPlainLauncherStartsExactlyTheRanksOfItsJob() {
        farm.write("jobs.txt", """
ranks=3 cores=2 -- MINE=+ mpirun ./rank
ranks=3 cores=2 -- MINE=+ srun ./rank
ranks=3 gpus=1 -- mpirun ./rank
ranks=3 gpus=1 -- srun ./rank
ranks=5 -- echo {ranks} $SCHEDULER_RANKS $(cat "$SCHEDULER_HOSTFILE") >told
""");

        Result run = exited(0, sbatch("-w n3,n4 --exclusive", COMMANDS).finish());

        assertThat(run.err()).doesNotContain("warning", "error");
        for (int job = 1; job <= 4; job++) {
            String[] hosts = farm.column("host").get(job - 1).split(",", -1);
            assertThat(ranksOf(job)).hasSize(3);
            String onFirst = hosts[0] + (job <= 2 ? ":2\\+.*" : ":1:(0,1|1,0)");
            assertThat(ranksOf(job)).filteredOn(rank -> rank.matches(onFirst)).hasSize(2);
        }
        assertThat(ranksOf(1)).allMatch(rank -> rank.contains(":2+"));
        assertThat(ranksOf(3)).filteredOn(rank -> rank.matches("n.:1:[01]")).hasSize(1);
        assertThat(ranksOf(4)).filteredOn(rank -> rank.matches("n.:1:[01]")).hasSize(1);
        assertThat(farm.read("told")).matches("5 5 (n.) \\1 \\1 n. (?!\\1)n.\n");
        assertThat(farm.exists("jobs.txt.run/ranks")).isFalse();
    }

    @Test
    void stepsOfJobsThatShareNodesDoNotWaitForEachOther() {
        farm.write("jobs.txt", "ranks=2 -- srun ./rank hold\n".repeat(4));
        Batch batch = sbatch("-N2 -n8", COMMANDS);

        for (int job = 1; job <= 4; job++) {
            awaitRanks(job, 2);
            assertThat(ranksOf(job)).containsOnly(ranksOf(job).get(0));
        }
        jobs.release();

        exited(0, batch.finish());
    }

    @Test
    void withoutRanksAWaitingStepIsPointedToThem() {
        farm.write("jobs.txt", "srun -n 2 ./rank hold\n".repeat(2));
        Batch batch = sbatch("-N1 -n2", COMMANDS);

        Farm.until("the farm has noticed", () -> batch.err().contains("give such jobs ranks=N"));
        jobs.release();

        exited(0, batch.finish());
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpirun", "srun"})
    void aCancelEndsTheRanksEverywhereBeforeTheNextJobStarts(String launcher) {
        farm.write(
                "jobs.txt",
                "ranks=4 -- " + launcher
                        + " ./rank hold\nranks=4 -- for i in 0 1 2 3; do flock -n 1.$i.lock true || exit; done\n");
        Batch batch = sbatch("-N2 --ntasks-per-node=2", COMMANDS);
        awaitRanks(1, 4);

        ask("head", "scheduler cancel jobs.txt --lines 1");

        exited(1, batch.finish());
        assertThat(farm.column("state")).containsExactly("cancelled", "succeeded");
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM", "USR1"})
    void eachRankGetsTheSignalOnceFromMpirun(String signal) {
        farm.script("count", """
exec perl -e 'sub note { open my $file, ">>", $_[0]; print $file "$_[1]", chr 10 }
    $SIG{$_} = sub { note("got", $_[0]) } for qw(TERM USR1); note("ranks1", ""); sleep 1 while 1'
""");
        farm.write("jobs.txt", "ranks=4 checkpoint=" + signal + " -- mpirun ./count\n");
        Batch batch = sbatch("-N2 --ntasks-per-node=2", COMMANDS + " --grace 6s");
        awaitRanks(1, 4);

        ask("head", "scheduler cancel jobs.txt");

        batch.finish();
        assertThat(farm.read("got").lines()).filteredOn(signal::equals).hasSize(4);
    }

    @Test
    void ranksOnOtherHostsHaveATemporaryFolderDespiteScratch() {
        farm.write("jobs.txt", "ranks=4 -- srun sh -c 'rmdir $(mktemp -d)'\n");

        exited(
                0,
                sbatch("-N2 --ntasks-per-node=2", "TMPDIR=/run/tmp " + COMMANDS + " --scratch")
                        .finish());
    }

    @Test
    void ranksThatOutliveTheirJobAreKilledAndFailIt() {
        farm.script("detach", """
        [ "$OMPI_COMM_WORLD_RANK" = 3 ] || exit 0
        setsid -f flock left.lock sh -c 'echo >detached; sleep 600' >/dev/null 2>&1 </dev/null
        until [ -e detached ]; do sleep 0.1; done
        """);
        farm.write("jobs.txt", """
ranks=4 -- srun ./rank hold & until [ "$(cat ranks1 | wc -l)" = 4 ]; do sleep 0.1; done
ranks=4 -- mpirun ./detach
ranks=4 timeout=1s -- mpirun ./rank hold
""");

        exited(1, sbatch("-N2 --ntasks-per-node=2", COMMANDS).finish());

        assertThat(farm.column("state")).containsExactly("failed", "failed", "timeout");
        assertThat(farm.bash("for lock in *.lock; do flock -n $lock true || exit; done")
                        .status())
                .isZero();
    }

    @Test
    void aJobThatLosesAHostRunsAgainOnOthers() {
        farm.write("jobs.txt", "ranks=4 -- mpirun ./rank hold; true\n");
        Batch batch = sbatch("-w n1,n2,n3 --ntasks-per-node=2", COMMANDS + " --host-timeout 6s");
        awaitRanks(1, 4);
        String lost = ranksOf(1).contains("n2:1") ? "n2" : "n3";

        damage().cut(lost);
        awaitRanks(1, 8);
        jobs.release();

        exited(0, batch.finish());
        assertThat(ranksOf(1).subList(4, 8)).doesNotContain(lost + ":1");
        assertThat(farm.column("attempts")).containsExactly("2");
    }

    @Test
    void aJobOnHostsThatJoinedUsesTheirAllocation() {
        farm.write("jobs.txt", "ranks=4 -- srun ./rank && mpirun ./rank\n");
        Batch pool = sbatch("-w n1 -n1", COMMANDS + " --stay");
        Farm.until("the pool is up", () -> farm.run("status", "jobs.txt").out().contains("ranks=4"));

        Batch lent = sbatch("-w n2,n3 --ntasks-per-node=2", "scheduler join jobs.txt");

        Farm.until("the job has ended", () -> farm.column("state").get(0).matches("succeeded|failed"));
        ask("head", "scheduler cancel jobs.txt");
        pool.finish();
        lent.finish();
        assertThat(ranksOf(1)).hasSize(8).containsOnly("n2:1", "n3:1");
    }

    @Test
    void overSshTheRanksHaveTheJobsEnvironment() {
        damage().startSshd("n1", "n2");
        farm.write("jobs.txt", "ranks=3 -- MINE=' $a' mpirun ./rank\n");
        farm.write("hosts", "n1 2\nn2 1\n");

        exited(
                0,
                farm.startCommand(cluster.line(
                                "head",
                                "bash",
                                "-c",
                                "PATH=" + cluster.variables().get("PATH") + ":$PATH " + COMMANDS + " --hostfile hosts"))
                        .finish());

        assertThat(ranksOf(1)).containsExactlyInAnyOrder("n1:1 $a", "n1:1 $a", "n2:1 $a");
    }

    @Test
    void checkAndSubmitKnowWhetherAJobFits() {
        farm.write("jobs.txt", "ranks=5 cores=2 time=1m -- mpirun ./rank\n");

        assertThat(ask("head", "scheduler submit jobs.txt --commands --dry-run"))
                .contains("--nodes=3");
        assertThat(exited(2, run("head", "scheduler submit jobs.txt --commands --nodes 2 --walltime 5m"))
                        .err())
                .contains("jobs.txt:1", "at most 4");
        assertThat(exited(
                                2,
                                salloc("-N2 -n8", "scheduler check jobs.txt --commands")
                                        .finish())
                        .out())
                .contains("jobs.txt:1", "at most 4");
    }

    @Test
    void idleNodesRunAnotherUsersJobWhileAStragglerFinishes() {
        farm.write("jobs.txt", "./rank hold\n" + "true\n".repeat(20));
        Batch batch = sbatch("-N4 --exclusive", COMMANDS + " --release-idle");
        awaitRanks(1, 1);

        assertThat(cluster.on("head", "srun", "-N3", "--exclusive", "uname", "-n")
                        .stdout()
                        .lines())
                .containsExactlyInAnyOrder("n2", "n3", "n4");
        jobs.release();

        assertThat(exited(0, batch.finish()).err())
                .contains("was idle, and has been given back")
                .doesNotContain("warning", "error");
        assertThat(farm.bash("ls").out()).doesNotContain("resize");
    }

    @Test
    void aSiteThatRefusesToTakeNodesBackIsNamedOnce() {
        farm.script(
                "site/scontrol",
                "[ $1 != update ] || { echo Access denied >&2; exit 1; }; exec /usr/bin/scontrol \"$@\"");
        farm.write("jobs.txt", "./rank hold\n");
        Batch batch = sbatch("-N3", "PATH=$PWD/site:$PATH " + COMMANDS + " --release-idle");

        Farm.until("the farm has asked", () -> batch.err().contains("(Access denied), so the run keeps its hosts"));
        jobs.release();

        assertThat(exited(0, batch.finish()).err()).doesNotContain("lost", "given back");
    }

    private List<String> ranksOf(int job) {
        return farm.read("ranks" + job).lines().toList();
    }

    private void awaitRanks(int job, int count) {
        Farm.until(count + " ranks have started", () -> ranksOf(job).size() >= count);
    }
}
