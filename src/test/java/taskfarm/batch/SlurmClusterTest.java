package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static taskfarm.batch.Requests.patiently;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.cluster.TestCluster;
import taskfarm.os.Notices;
import taskfarm.os.Shell;
import taskfarm.os.UserError;

/** Against real SLURM daemons, a real sshd and Open MPI. */
@Tag("slow")
class SlurmClusterTest {
    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @TempDir
    Path folder;

    @Test
    void aSubmittedJobReachesEveryCpuAndGpuOfUnevenNodes() throws Exception {
        Backend slurm = slurm();
        String share = "; echo $SLURMD_NODENAME has $SLURM_CPUS_ON_NODE and ${CUDA_VISIBLE_DEVICES:-none}, $GREETING";
        BatchRequest request = Requests.of(
                folder,
                2,
                List.of("--ntasks=5 --gpus=3 --nodelist=n3,n4"),
                AllocationProbe.command("agents", AllocationProbe.REPORT + share));

        assertThat(Requests.ended(slurm, Requests.submit(slurm, request, "")).status())
                .hasValue(0);

        String output = Requests.output(request);
        assertThat(output.lines())
                .contains("grants [n3:4, n4:1] here n3 cores 1 task -1", "minutes left 30")
                .contains(AllocationProbe.report("n3"), AllocationProbe.report("n4"));
        assertThat(output).containsPattern("n3 has 4 and 0\\S*, good day").containsPattern("n4 has 1 and 0\\S*, good");
        assertThat(output).containsOnlyOnce("and 0,1, ");
    }

    @Test
    void aJobWaitsForAnotherAndStartsWhenThatIsCancelled() throws Exception {
        Backend slurm = slurm();
        String first = Requests.submit(slurm, Requests.of(folder, 1, List.of(), List.of("sleep", "600")), "");
        BatchRequest request = Requests.of(
                folder, 1, List.of(), List.of("sh", "-c", "echo \"$SLURM_JOB_NAME $SLURM_CPUS_ON_NODE\"; exit 75"));
        String second = Requests.submit(slurm, request, first);
        patiently().until(() -> slurm.state(first) instanceof BatchState.Running);
        patiently().until(() -> slurm.state(second).equals(new BatchState.Queued("Dependency")));

        assertThat(slurm.cancel(first, Notices.asLines(Assertions::fail))).isTrue();

        assertThat(Requests.ended(slurm, first)).isEqualTo(new BatchState.Ended("cancelled", OptionalInt.empty()));
        assertThat(Requests.ended(slurm, second).status()).hasValue(75);
        assertThat(Requests.output(request)).contains("CANCELLED", "7 \"up\" #1 touch x 4\n");
        assertThat(slurm.state("9999")).isEqualTo(BatchState.Ended.forgotten());
        assertThat(slurm.nodes("main")).extracting(NodeKind::cpus).containsOnly(4);
        assertThatThrownBy(() -> Requests.submit(slurm, Requests.of(folder, 1, List.of("-p no"), List.of("true")), ""))
                .isInstanceOf(UserError.class)
                .hasMessageContaining("invalid partition");
    }

    @Test
    void anSallocShellIsOutsideAndThreadedTasksDontNarrowAnAgent() {
        String output = salloc(
                "-n3 -c2 -w n1,n2", AllocationProbe.command("agents", "echo $SLURMD_NODENAME $SLURM_CPUS_ON_NODE"));

        assertThat(output.lines())
                .contains("grants [n1:4, n2:2] here none cores 2 task -1", "minutes left unknown", "n1 4", "n2 2");
    }

    @Test
    void everyComponentOfAHeterogeneousJobGetsAgentsWithItsOwnShare() {
        String share = "echo $SLURMD_NODENAME $SLURM_CPUS_ON_NODE ${CUDA_VISIBLE_DEVICES:-none}";
        String options = "-n2 -c2 --mem=100 -w n1 : -N2 -n3 --mem=200 --gpus=3 -w n3,n4";

        String output = salloc(options, AllocationProbe.command("agents", share));

        assertThat(output.lines())
                .contains("grants [n1:4, n3:2, n4:1] here none cores 1 task -1")
                .contains("n1 4 none", "n3 2 0,1", "n4 1 0");
    }

    @Test
    void aUsersDefaultsForSbatchAndSrunDontChangeTheFarms() throws Exception {
        Map<String, String> environment = new HashMap<>(cluster.forwarding("head", "sbatch", "scontrol"));
        environment.putAll(Map.of("SBATCH_ARRAY_INX", "1-2", "SLURM_SRUN_MULTI", "1"));
        Backend slurm = Backend.named("slurm", environment);
        BatchRequest request =
                Requests.of(folder, 1, List.of(), AllocationProbe.command("agents", "echo up$SLURM_ARRAY_TASK_ID"));

        Requests.ended(slurm, Requests.submit(slurm, request, ""));

        assertThat(Requests.output(request).lines()).containsOnlyOnce("up");
    }

    @Test
    void copiesStartedBySrunKnowItAndASingleOneDoesNot() {
        String probe = Shell.join(AllocationProbe.command("describe"));
        String output = salloc("-n2 -w n1", List.of("sh", "-c", "srun " + probe + "; srun -n1 -c1 " + probe));

        assertThat(output.lines())
                .contains(
                        "grants [n1:2] here n1 cores 1 task 0",
                        "grants [n1:2] here n1 cores 1 task 1",
                        "grants [n1:2] here none cores 1 task -1");
    }

    @Test
    void aJobsOwnMpirunStaysOnItsHostEvenWithOneTaskGranted() {
        TestCluster.requireInstalled("/usr/bin/mpirun");
        String launch = folder + "/launch";
        String job = Shell.join(AllocationProbe.command(
                "job", launch, "mpirun -n 2 sh -c 'echo rank of $SLURM_JOB_ID on $(uname -n)'"));
        String master = Shell.join(AllocationProbe.command("agents", "[ $SLURMD_NODENAME = n1 ] || " + job));

        String output = salloc("-n5 -w n1,n2", List.of("sh", "-c", "env -0 >" + launch + "; " + master));

        assertThat(output).contains("grants [n1:4, n2:1]");
        assertThat(output.lines().filter(line -> line.startsWith("rank")))
                .as(output)
                .hasSize(2)
                .allMatch(line -> line.matches("rank of \\d+ on n2"));
    }

    @Test
    void aNodeThatIsDownDoesNotKeepTheOthersOfItsStepFromStarting() throws Exception {
        String await = "touch " + folder + "/granted; until [ -e " + folder + "/go ]; do sleep 0.05; done; ";
        String master = await + Shell.join(AllocationProbe.command("shared", AllocationProbe.REPORT + "; sleep 600"));
        // As in any allocation that is large enough to share steps, the job keeps more nodes than the step asks for.
        Process salloc = start("head", sallocWords("-N3 -w n1,n2,n3 --no-kill", List.of("sh", "-c", master)));
        try {
            patiently().until(() -> Files.exists(folder.resolve("granted")));
            cluster.on("head", "scontrol", "update", "NodeName=n2", "State=down", "Reason=test");
            Files.createFile(folder.resolve("go"));

            patiently().untilAsserted(() -> assertThat(log()).contains("gone [n2]: srun exited with status"));
            patiently().until(() -> cluster.on("n1", "pgrep", "-x", "-f", "sleep 600")
                    .succeeded());
            assertThat(log()).contains(AllocationProbe.report("n1")).doesNotContain("gone [n1");
        } finally {
            cluster.restart();
            salloc.waitFor();
        }
    }

    @Test
    void anAgentOutlivesCtrlCAndTheDeathOfTheMaster() throws Exception {
        String agent = "cd " + folder + "; touch up; until [ -e go ]; do sleep 0.05; done;"
                + " for i in 1 2 3 4 5; do echo cleaning; sleep 0.05; done; touch clean";
        String script = "set -m; " + Shell.join(AllocationProbe.command("agents", agent)) + " & cd " + folder
                + "; until [ -e up ]; do sleep 0.05; done; kill -INT -- -$!; wait; touch go;"
                + " while squeue -hs -j $SLURM_JOB_ID | grep -q schedul; do sleep 0.05; done";

        String output = salloc("-w n1", List.of("bash", "-c", script));

        assertThat(folder.resolve("clean")).as(output).exists();
    }

    @Test
    void sshStartsAgentsAndReportsAHostThatRefuses() throws Exception {
        cluster.startSshd("n1");
        Files.writeString(folder.resolve("hosts"), "n1:2\nn2\n");
        List<String> words = AgentLauncher.concat(
                List.of("env", "HOSTS=hosts"), AllocationProbe.command("agents", AllocationProbe.REPORT));

        String output =
                cluster.command("head", words).in(folder.toString()).run().stdout();

        assertThat(output.lines())
                .contains("grants [n1:2, n2:0] here none cores 1 task -1", AllocationProbe.report("n1"));
        assertThat(output).containsPattern("gone \\[n2]: ssh exited with status 255: .*Connection refused");
    }

    @Test
    void theShippedScriptsRunTheLauncherAndOneRequeuesItself() throws Exception {
        Path launcher = folder.resolve("launcher");
        Files.writeString(launcher, "#!/bin/sh\necho \"$2: $SLURM_JOB_CPUS_PER_NODE/$SLURM_CPUS_PER_TASK\"\nexit $1\n");
        assertThat(launcher.toFile().setExecutable(true)).isTrue();
        Backend slurm = slurm();

        String single = sbatch(launcher, "single-core", "0");
        String requeue = sbatch(launcher, "requeue", "75");
        String threaded = sbatch(launcher, "threaded", "3");

        assertThat(Requests.ended(slurm, single).status()).hasValue(0);
        assertThat(Requests.ended(slurm, threaded).status()).hasValue(3);
        assertThat(cluster.on("head", "scontrol", "show", "job", requeue).stdout())
                .contains("JobState=PENDING", "Restarts=1");
        assertThat(slurm.cancel(requeue, Notices.asLines(Assertions::fail))).isTrue();
        assertThat(log().lines()).contains("single-core: 4(x2)/", "requeue: 4(x2)/", "threaded: 4(x4)/4");
    }

    private String sbatch(Path launcher, String name, String status) {
        String script = Path.of("slurm", name + ".sbatch").toAbsolutePath().toString();
        return cluster.on(
                        "head",
                        "env",
                        "SCHEDULER=" + launcher,
                        "sbatch",
                        "--parsable",
                        "-o",
                        folder + "/" + name + ".log",
                        script,
                        status,
                        name)
                .stdout()
                .strip();
    }

    private Backend slurm() throws Exception {
        return Backend.detect(cluster.forwarding("head", "sbatch", "scontrol", "scancel", "sacct", "sinfo"))
                .orElseThrow();
    }

    private Process start(String host, List<String> words) throws Exception {
        return cluster.command(host, words)
                .builder()
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("master.log").toFile())
                .start();
    }

    private String log() {
        return ExternalCommand.of("sh", "-c", "cat *.log")
                .in(folder.toString())
                .run()
                .stdout();
    }

    private static String salloc(String options, List<String> command) {
        ExternalCommand.Result result =
                cluster.command("head", sallocWords(options, command)).run();
        return result.stdout() + result.stderr();
    }

    private static List<String> sallocWords(String options, List<String> command) {
        List<String> words = new ArrayList<>(List.of(("salloc " + options).split(" ")));
        words.addAll(command);
        return words;
    }
}
