package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.cluster.StandIns;
import taskfarm.os.UserError;

class AllocationTest {
    @TempDir
    Path folder;

    @Test
    void variablesThatSitesSetForEveryoneAreNoAllocation() {
        assertThat(Allocation.detect(variables("SLURM_CONF=/x SGE_ROOT=/y JOB_ID=3 LSF_ENVDIR=/z"), "a"))
                .isEmpty();
    }

    @Test
    void slurmListsAreExpanded() {
        Allocation slurm = detect(
                "SLURM_JOB_ID=7 SLURM_JOB_NODELIST=a[08-10,12],r[1-2]n[9-10]-ib,x SLURM_RESTART_COUNT=1"
                        + " SLURM_JOB_CPUS_PER_NODE=4,1(x7),128 SLURMD_NODENAME=x SLURM_JOB_END_TIME=1800000000",
                "other");

        assertThat(Grant.hostNames(slurm.grants()))
                .containsExactly("a08", "a09", "a10", "a12", "r1n9-ib", "r1n10-ib", "r2n9-ib", "r2n10-ib", "x");
        assertThat(slurm.grants()).extracting(Grant::cpus).containsExactly(4, 1, 1, 1, 1, 1, 1, 1, 128);
        assertThat(slurm.here()).hasValue(new Grant("x", 128));
        assertThat(slurm.id()).isEqualTo("7");
        assertThat(slurm.requeued()).isTrue();
        assertThatThrownBy(slurm::end).hasMessageMatching("squeue failed: .*not found; give --walltime.*");
        assertThat(slurm.endAtStart()).hasValue(Instant.ofEpochSecond(1_800_000_000));
    }

    @Test
    void aHeterogeneousJobHasEachNodeOnceButNotInAJobThatOnlyInheritedItsVariables() {
        String components = " SLURM_HET_SIZE=2 SLURM_JOB_NODELIST=n1 SLURM_JOB_CPUS_PER_NODE=4"
                + " SLURM_JOB_ID_HET_GROUP_0=7 SLURM_JOB_NODELIST_HET_GROUP_0=n1 SLURM_JOB_CPUS_PER_NODE_HET_GROUP_0=4"
                + " SLURM_JOB_ID_HET_GROUP_1=8 SLURM_JOB_NODELIST_HET_GROUP_1=n[1-2]"
                + " SLURM_JOB_CPUS_PER_NODE_HET_GROUP_1=2(x2)"
                + " SLURM_CPUS_PER_TASK_HET_GROUP_0=4 SLURM_CPUS_PER_TASK_HET_GROUP_1=2";
        Allocation own = detect("SLURM_JOB_ID=7" + components, "n1");

        assertThat(own.grants()).containsExactly(new Grant("n1", 4), new Grant("n2", 2));
        assertThat(own.coresPerWorker()).isEqualTo(2);
        String step = "SLURM_JOB_ID=7 SLURM_STEP_ID=0" + components;
        assertThat(detect(step, "n1").grants()).containsExactly(new Grant("n1", 4));
        assertThat(detect(step.replace("PER_NODE=4", "PER_NODE=2(x2)"), "n1").grants())
                .containsExactly(new Grant("n1", 2), new Grant("n2", 2));
        assertThat(detect("SLURM_JOB_ID=9" + components, "n1").grants()).containsExactly(new Grant("n1", 4));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            squeue; 7 SUSPENDED 1700000000 1-00:10:00; 87000
            squeue; 7 COMPLETING 1700000000 9:00;
            squeue; 70 RUNNING 1700000000 9:00;
            bjobs ; 75 second(s)|60.0                ; 3525
            bjobs ; 75 second(s)|60.0/hostA          ; 3525
            bjobs ; 00:01:15|48:00:00                ; 172725
            bjobs ; 75 second(s)|-                   ;
            """)
    void theTimeLeftIsReadInEachOfItsForms(String command, String answer, Long seconds) throws IOException {
        Path script = Files.writeString(folder.resolve(command), "#!/bin/sh\necho '" + answer + "'\n");
        assertThat(script.toFile().setExecutable(true)).isTrue();
        String slurm = "SLURM_JOB_ID=7 SLURM_JOB_NODELIST=n1 SLURM_JOB_CPUS_PER_NODE=1";
        Map<String, String> environment =
                variables((command.equals("squeue") ? slurm : "LSB_JOBID=7") + " PATH=" + folder);
        environment.put("LSB_MCPU_HOSTS", "n1 1");

        Instant before = Instant.now();
        Optional<Instant> end =
                Allocation.detect(environment, "n1").orElseThrow().end();

        if (seconds == null) {
            assertThat(end).isEmpty();
        } else {
            assertThat(end.orElseThrow().minusSeconds(seconds)).isBetween(before, Instant.now());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SLURM_JOB_ID=1 SLURM_JOB_NODELIST=n[1-2 SLURM_JOB_CPUS_PER_NODE=1          | SLURM_JOB_NODELIST=n[1-2:
            SLURM_JOB_ID=1 SLURM_JOB_NODELIST=n[2-1] SLURM_JOB_CPUS_PER_NODE=1         | SLURM_JOB_NODELIST=n[2-1]:
            SLURM_JOB_ID=1 SLURM_JOB_NODELIST=n[1-2] SLURM_JOB_CPUS_PER_NODE=1(x3)     | SLURM_JOB_CPUS_PER_NODE=1(x3):
            SLURM_JOB_ID=1 SLURM_JOB_NODELIST=n1                                       | SLURM_JOB_CPUS_PER_NODE=:
            PBS_JOBID=1 PBS_NODEFILE=/no/such/file                                     | No such file
            JOB_ID=1 PE_HOSTFILE=/dev/null                                             | it is empty
            LSB_JOBID=1 LSB_MCPU_HOSTS=n1                                              | pairs of HOST SLOTS
            """)
    void unreadableVariablesAreNamed(String variables, String message) {
        assertThatThrownBy(() -> detect(variables, "n1"))
                .isInstanceOf(UserError.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SLURM_PROCID=0 SLURM_NTASKS=4                                              | -1
            SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1                      | -1
            SLURM_PROCID=0 SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=4             | -1
            SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=9     | -1
            SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=1              | -1
            SLURM_PROCID=3 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4                      | 3
            OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0                              | 0
            PMI_SIZE=8 PMI_RANK=5                                                      | 5
            """)
    void onlyRealCopiesAreTasksOfMany(String variables, int index) {
        assertThat(TaskIndex.indexOfMany(variables(variables)).orElse(-1)).isEqualTo(index);
    }

    @Test
    void openPbsChunksComeFromTheServerOrElseFromNcpus() throws IOException {
        Map<String, String> environment = StandIns.environment("pbs", folder);
        Path nodes = Files.writeString(folder.resolve("nodes"), "n1.site\nn1.site\nn2.site\n");
        environment.putAll(Map.of("PBS_JOBID", "7.head", "PBS_NODEFILE", "" + nodes, "NCPUS", "8"));
        Allocation unanswered = Allocation.detect(environment, "n1").orElseThrow();
        assertThatThrownBy(unanswered::end).hasMessageStartingWith("qstat failed: qstat: Unknown Job Id 7.head");
        Path job = Files.createDirectories(folder.resolve("jobs/7"));
        Files.writeString(job.resolve("state"), "R");
        Files.writeString(job.resolve("runs"), "2");
        Files.writeString(job.resolve("exec_host"), "n1/0*8+".repeat(12) + "n2/0");
        Allocation answered = Allocation.detect(environment, "n1").orElseThrow();

        assertThat(unanswered.grants()).containsExactly(new Grant("n1.site", 8), new Grant("n2.site", 8));

        assertThat(answered.grants()).containsExactly(new Grant("n1.site", 96), new Grant("n2.site", 1));
        assertThat(answered.here()).hasValue(new Grant("n1.site", 96));
        assertThat(answered.requeued()).isTrue();
    }

    @Test
    void gridEngineAddsUpAHostsQueuesAndNeedsNoParallelEnvironment() throws IOException {
        Path hosts = Files.writeString(
                folder.resolve("pe"), "n1 4 a.q@n1 UNDEFINED\nn10 1 a.q@n10 0,1\nn1 2 b.q@n1 <NULL>\n");
        Allocation parallel = detect("JOB_ID=9 SGE_TASK_ID=2 PE_HOSTFILE=" + hosts, "N1.site");
        Allocation serial = detect("JOB_ID=9 SGE_TASK_ID=undefined SGE_JOB_SPOOL_DIR=/none NSLOTS=1", "n3");

        assertThat(parallel.here()).hasValue(new Grant("n1", 6));
        assertThat(parallel.id()).isEqualTo("9.2");
        assertThat(serial.grants()).containsExactly(new Grant("n3", 1));
        assertThat(serial.id()).isEqualTo("9");
    }

    @Test
    void aHostOfAnotherDomainIsNotThisOne() {
        List<Grant> hosts = List.of(new Grant("n1.west", 2), new Grant("n1.east", 3));

        assertThat(Allocation.overSsh(hosts, "n1.east", Map.of()).here()).hasValue(hosts.get(1));
        assertThat(Allocation.overSsh(hosts, "n1.north", Map.of()).here()).isEmpty();
        assertThat(Allocation.overSsh(hosts, "n1", Map.of()).here()).isEmpty();
        assertThat(Allocation.overSsh(List.of(new Grant("localhost", 0)), "n1", Map.of())
                        .here())
                .isPresent();
    }

    /** With an empty folder for PATH, so that no real batch command runs. */
    private Allocation detect(String variables, String host) {
        return Allocation.detect(variables(variables + " PATH=" + folder), host).orElseThrow();
    }

    static Map<String, String> variables(String text) {
        Map<String, String> variables = new HashMap<>();
        for (String entry : text.split(" ")) {
            variables.put(entry.split("=", 2)[0], entry.split("=", 2)[1]);
        }
        return variables;
    }
}
