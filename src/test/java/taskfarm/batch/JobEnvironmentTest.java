package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.batch.AllocationTest.variables;

import java.util.Map;
import org.junit.jupiter.api.Test;

class JobEnvironmentTest {
    @Test
    void aPlainRunChangesNothing() {
        Map<String, String> launch = variables("TMPDIR=/x OMPI_MCA_orte_tmpdir_base=/y PMI_DEBUG=1");

        assertThat(JobEnvironment.of(launch, Map.of(), true)).isEqualTo(launch);
    }

    @Test
    void anotherHostBringsItsOwnValuesAndNothingElse() {
        Map<String, String> launch = variables("A=1 HOSTNAME=n1 TMPDIR=/n1 CUDA_VISIBLE_DEVICES=0");

        assertThat(JobEnvironment.of(launch, variables("A=2 B=3 HOSTNAME=n2 TMPDIR=/n2"), false))
                .isEqualTo(variables("A=1 HOSTNAME=n2 TMPDIR=/n2"));
    }

    @Test
    void ranksGoAndTheUsersSettingsStay() {
        Map<String, String> launch = variables("OMPI_COMM_WORLD_RANK=0 PMIX_RANK=0 OMPI_MCA_ess=^singleton"
                + " OMPI_MCA_orte_hnp_uri=x OMPI_MCA_btl=self PMIX_MCA_gds=hash");

        assertThat(JobEnvironment.of(launch, launch, true)).isEqualTo(variables("OMPI_MCA_btl=self PMIX_MCA_gds=hash"));
    }

    @Test
    void theJobOfAnAllocationStaysAndItsStepGoes() {
        Map<String, String> launch = variables("SLURM_JOB_ID=7 SLURM_JOB_NODELIST=n1 SLURM_PROCID=0 SLURM_STEP_ID=1"
                + " OMPI_MCA_plm=rsh HYDRA_BOOTSTRAP=slurm HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher");

        assertThat(JobEnvironment.of(launch, launch, true))
                .containsAllEntriesOf(variables("SLURM_JOB_ID=7 OMPI_MCA_plm=rsh HYDRA_BOOTSTRAP=fork"))
                .doesNotContainKeys("SLURM_PROCID", "SLURM_STEP_ID", "HYDRA_LAUNCHER_EXTRA_ARGS");
    }

    @Test
    void intelMpiStaysOnItsHostUnlessTheUserListsOthers() {
        String job = "SLURM_JOB_ID=7 SLURM_JOB_NODELIST=n[1-2]";
        assertThat(JobEnvironment.of(variables(job), Map.of(), true))
                .containsEntry("I_MPI_HYDRA_HOST_FILE", "/proc/sys/kernel/hostname");
        assertThat(JobEnvironment.of(variables(job + " I_MPI_HYDRA_HOST_FILE=mine"), Map.of(), true))
                .containsEntry("I_MPI_HYDRA_HOST_FILE", "mine");
    }

    @Test
    void pbsDoesNotGiveEveryJobAllThreads() {
        String pbs = "PBS_JOBID=7 PBS_NODEFILE=/x NCPUS=32 OMP_NUM_THREADS=";

        assertThat(JobEnvironment.of(variables(pbs + 32), Map.of(), false)).containsEntry("OMP_NUM_THREADS", "1");
        assertThat(JobEnvironment.of(variables(pbs + 2), Map.of(), false)).containsEntry("OMP_NUM_THREADS", "2");
    }
}
