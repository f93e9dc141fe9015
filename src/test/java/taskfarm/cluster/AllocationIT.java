package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;
import static taskfarm.cluster.Witness.eachOf;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;

/** Getting to work on many hosts. */
class AllocationIT extends OnCluster {
    @Test
    void theOriginalsLineFillsUnevenNodesAndJobsGetTheLaunchEnvironment() {
        jobs.write(9, "", "env | grep -E '^(SLURM|PMI|GREETING|HOST)' >$1.env; echo complaint from $host >&2; " + HOLD);
        Batch batch = sbatch("-n9 -w n1,n2,n3", "GREETING='good day' mpjrun.sh -np 10 scheduler jobs.txt ./job");
        jobs.awaitStarts(9);
        jobs.release();

        Result result = exited(0, batch.finish());
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("n1", 4L, "n2", 4L, "n3", 1L));
        assertThat(result.out().lines().filter(line -> line.endsWith("Finished normally")))
                .hasSize(10);
        assertThat(result.err()).contains("complaint from n3\n").doesNotContain("warning", "error");
        assertThat(farm.read(jobs.firstOn("n3").job() + ".env").lines())
                .contains("GREETING=good day", "SLURMD_NODENAME=n3", "HOSTNAME=n3")
                .contains("SLURM_JOB_ID=" + batch.id())
                .noneMatch(line -> line.matches("(SLURM_(STEP|PROCID|LOCALID)|PMI).*"));
        awaitNothingLeft("n1", "n2", "n3");
    }

    @Test
    void aLiveRunIsSeenFromAnotherHostAndKeepsItsSecret() throws Exception {
        jobs.write(9, "", HOLD);
        Batch batch = sbatch("-N2 --exclusive -w n1,n2", "TOKEN=s3same; export TOKEN; " + RUN);
        jobs.awaitStarts(8);

        JsonNode live = statusFrom("n4");
        assertThat(live.get("live").asBoolean()).isTrue();
        assertThat(live.get("running").asInt()).isEqualTo(8);
        assertThat(exited(2, run("n4", RUN + " --resume")).err()).contains("in use by process", "on n1");
        Path contact = farm.path("jobs.txt.run/master-0001.secret");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(contact)))
                .isEqualTo("rw-------");
        Matcher secret = Pattern.compile("secret=(\\S{32,})").matcher(Files.readString(contact));
        assertThat(secret.find()).isTrue();
        assertThat(ask("n1", "ps -e -ww -o args") + ask("n2", "ps -e -ww -o args"))
                .contains("--agent")
                .doesNotContain(secret.group(1), "s3same");
        jobs.release();

        exited(0, batch.finish());
        JsonNode over = statusFrom("n4");
        assertThat(over.get("live").asBoolean()).isFalse();
        assertThat(over.get("succeeded").asInt()).isEqualTo(9);
        assertThat(contact).doesNotExist();
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(9));
    }

    @Test
    void underSallocWithThreadedTasksAWorkerIsATaskEvenOnAHostThatJoins() {
        jobs.write(6, "", "echo $OMP_NUM_THREADS $SCHEDULER_CORES >>threads; " + HOLD);
        Running run = salloc("-n3 -c2 -w n1,n2", RUN);
        jobs.awaitStarts(3);
        Batch lent = sbatch("-n4 -w n3", "scheduler join jobs.txt");
        jobs.awaitStarts(5);
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("n1", 2L, "n2", 1L, "n3", 2L));
        jobs.release();

        assertThat(exited(0, run.finish()).out()).contains(" 5  Finished").doesNotContain(" 6  Finished");
        exited(0, lent.finish());
        assertThat(farm.read("threads").lines()).hasSize(6).containsOnly("2 2");
    }

    @Test
    void aJobsOwnMpirunStaysOnItsHost() {
        TestCluster.requireInstalled("/usr/bin/mpirun");
        jobs.write(2, "cores=2", "mpirun -n 2 sh -c 'echo $OMPI_COMM_WORLD_RANK on $(uname -n)' || exit; " + HOLD);
        Batch batch = sbatch("-N2 --ntasks-per-node=2 -w n1,n2", RUN);
        jobs.awaitStarts(2);
        jobs.release();

        exited(0, batch.finish());
        for (String host : List.of("n1", "n2")) {
            assertThat(farm.read(jobs.firstOn(host).job() + ".slog").lines())
                    .containsExactlyInAnyOrder("0 on " + host, "1 on " + host);
        }
    }

    @Test
    void aHostThatNeverComesIsReportedAndDoneWithout() {
        jobs.write(4, "", HOLD);
        Batch batch = sbatch("-N3 -w n1,n2,n3", "echo >granted; until [ -e ready ]; do sleep 0.1; done; " + RUN);
        farm.awaitFile("granted");
        damage().crash("n3");
        farm.write("ready", "");
        jobs.awaitStarts(2);
        jobs.release();

        assertThat(exited(0, batch.finish()).err()).contains("doing without n3");
        assertThat(jobs.startsByHost()).containsOnlyKeys("n1", "n2");
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(4));
    }

    @Test
    void aListThatIsDoneBeforeTheHostsComeEndsWithoutErrors() {
        jobs.write(1, "", "");

        assertThat(exited(0, sbatch("-N4", RUN).finish()).err()).doesNotContain("error", "lost", "not found");
        awaitNothingLeft("n2", "n3", "n4");
    }

    @Test
    void aHostThatIsStillAwaitedAtTheEndIsNamedOnce() {
        jobs.write(1, "", "");
        farm.write("hosts", "head 1\nn1 1\n");
        farm.script("slow/ssh", "exec sleep 600");

        Result result = exited(0, run("head", "PATH=$PWD/slow:$PATH " + RUN + " --hostfile hosts"));

        assertThat(result.err()).containsOnlyOnce("doing without n1: the list was done first");
    }

    @Test
    void aRunThatWasJustLaunchedCanBeJoined() {
        jobs.write(2, "", HOLD);
        Running run = start("head", "JAVA_HOME=" + farm.slowJava() + " " + RUN + " -j 1");
        farm.awaitFile("launched");

        Running joined = start("head", "scheduler join jobs.txt -j 1");

        jobs.awaitStarts(2);
        jobs.release();
        exited(0, run.finish());
        exited(0, joined.finish());
    }

    @Test
    void underSrunItSaysWhatToTypeAndRunsNothing() {
        jobs.write(2, "", "");

        Result result = exited(2, salloc("-N2", "srun " + RUN).finish());

        assertThat(result.err()).containsOnlyOnce("type just: " + RUN);
        assertThat(jobs.starts()).isEmpty();
    }

    @Test
    void aHostAndAnAllocationJoinAndAnotherHostCancels() {
        jobs.write(20, "", HOLD);
        Running run = start("head", RUN + " -j 1 --grace 1s");
        jobs.awaitStarts(1);
        Running host = start("n1", "scheduler join jobs.txt -j 2");
        Batch allocation = sbatch("-n5 -w n2,n3", "scheduler join jobs.txt");
        jobs.awaitStarts(8);

        assertThat(ask("n4", "scheduler cancel jobs.txt")).contains("cancelled", "on head");

        exited(143, run.finish());
        exited(0, host.finish());
        exited(0, allocation.finish());
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("head", 1L, "n1", 2L, "n2", 4L, "n3", 1L));
        assertThat(farm.column("state")).filteredOn("interrupted"::equals).hasSize(8);
        jobs.awaitNoneRunning();
        awaitNothingLeft("n1", "n2", "n3");
    }

    @Test
    void insideAnAllocationAHostfileOfOtherHostsIsNotPassedOverInSilence() {
        farm.write("jobs.txt", ". x\n");
        farm.write("hosts", "n2\n");
        Running run = salloc("-n1 -w n1", "scheduler jobs.txt true --hostfile hosts");

        assertThat(exited(0, run.finish()).err()).contains("hosts: these are not the hosts of this allocation");
    }

    @Test
    void everyComponentOfAHeterogeneousJobIsUsed() {
        jobs.write(4, "", Witness.HOLD);
        farm.script("both", RUN + "; echo $? >status");
        ask("head", "sbatch -n1 -w n1 : -N2 -n3 -w n2,n3 both");
        jobs.awaitStarts(4);
        jobs.release();

        Farm.until("the run has ended", () -> farm.read("status").contains("\n"));
        assertThat(farm.read("status")).isEqualTo("0\n");
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("n1", 1L, "n2", 2L, "n3", 1L));
    }

    @Test
    void aFarmInAStepOfAHeterogeneousJobKeepsToItsComponent() {
        jobs.write(4, "", Witness.HOLD);
        farm.script("second", "srun --het-group=1 -N1 -n1 " + RUN + "; echo $? >status");
        ask("head", "sbatch -n1 -w n1 : -N2 -n3 -w n2,n3 second");
        jobs.awaitStarts(3);
        jobs.release();

        Farm.until("the run has ended", () -> farm.read("status").contains("\n"));
        assertThat(farm.read("status")).isEqualTo("0\n");
        assertThat(jobs.startsByHost()).containsOnlyKeys("n2", "n3");
    }

    @Test
    void aHostfileIsReachedOverSsh() {
        damage().startSshd("n1", "n2");
        jobs.write(3, "", "echo $GREETING in $(pwd -P); " + HOLD);
        farm.write("hosts", "n1 2\nn2:1\nn3:1\n");
        Running run = start("head", "GREETING=hello mpjrun.sh -machinesfile hosts scheduler jobs.txt ./job");
        jobs.awaitStarts(3);
        Farm.until("n3 is given up", () -> run.err().contains("doing without n3: ssh exited"));
        jobs.release();

        exited(0, run.finish());
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("n1", 2L, "n2", 1L));
        assertThat(farm.read("3.slog")).isEqualTo("hello in " + farm.directory() + "\n");
        farm.write("hosts", "n3\n");
        assertThat(exited(70, run("head", RUN + " --hostfile hosts")).err()).contains("no host came up");
        awaitNothingLeft("n1", "n2");
    }

    @Test
    void theShippedScriptsRunAsTheyAre() {
        for (String script : List.of("single-core", "threaded")) {
            boolean threaded = script.equals("threaded");
            int count = threaded ? 4 : 8;
            jobs.write(count, "", "echo $SCHEDULER_CORES; hold " + script);
            farm.write("starts", "");
            String file = Farm.HOME + "/slurm/" + script + ".sbatch";
            String id = ask("head", "sbatch --parsable " + file + " jobs.txt ./job");
            jobs.awaitStarts(count);
            farm.write(script, "");

            Farm.until("it has ended", () -> ask("head", "squeue -h").isEmpty());
            assertThat(ask("head", "scontrol show job " + id)).contains("JobState=COMPLETED");
            assertThat(jobs.startsByHost()).hasSize(threaded ? 4 : 2);
            assertThat(farm.read(count + ".slog")).isEqualTo(threaded ? "4\n" : "1\n");
        }
    }
}
