package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;

/** An ordinary user's submissions get what the site allows, and keep the surroundings in which they were made. */
class SubmitGrantsIT extends OnCluster {
    private static final String SCHEDULES_MEMORY = "SelectTypeParameters=CR_Core_Memory";
    private static final String SUBMIT = "scheduler submit jobs.txt ./job --wait ";
    private static final String SHOW_MEMORY = "scontrol -d show job $SLURM_JOB_ID | grep -o 'CPU_IDs=.* Mem=[0-9]*'";

    @Test
    void jobsThatFillANodesMemoryRunOneAtATime() {
        becomeUser();
        jobs.write(4, "mem=3G", "mkdir busy || echo $1 >>overlaps; sleep 0.3; rmdir busy");

        ask("head", SUBMIT + "--nodes 1 --walltime 5m");

        assertThat(jobs.ends()).hasSize(4);
        assertThat(farm.read("overlaps")).isEmpty();
    }

    @Test
    void theClustersCapOnANodesMemoryIsAskedFor() {
        configure(SCHEDULES_MEMORY, "MaxMemPerNode=4000");
        becomeUser();
        jobs.write(1, "time=1m", SHOW_MEMORY);

        ask("head", SUBMIT + "--nodes 1 --walltime 5m");
        assertThat(farm.read("1.slog")).isEqualTo("CPU_IDs=0-3 Mem=4000\n");

        assertThat(exited(0, run("head", SUBMIT)).err()).contains("only 1 CPU");
        assertThat(farm.read("1.slog")).isEqualTo("CPU_IDs=0 Mem=1000\n");
    }

    @Test
    void aPartitionsCapReplacesTheClustersAndCountsInSizing() {
        configure(
                SCHEDULES_MEMORY,
                "MaxMemPerCPU=500",
                "NodeName=n[1-2] CPUs=4 RealMemory=4096 MemSpecLimit=1024",
                "PartitionName=roomy Nodes=n[1-2] MaxMemPerNode=3500");
        Path distribution = becomeUser();
        jobs.write(4, "time=1h mem=900M", SHOW_MEMORY);

        Result roomy = exited(0, run("head", SUBMIT + "--dry-run --queue roomy"));
        assertThat(roomy.err()).contains("of 4 CPUs, 3G");
        assertThat(roomy.out()).contains("#SBATCH --mem=0\n");

        assertThat(exited(0, run("head", SUBMIT)).err()).contains("1 node of 4 CPUs, 2G", "3h on 1 node");
        assertThat(farm.read("1.slog")).contains("CPU_IDs=0-3 Mem=2000\n");

        farm.bash("rm 1.slog");
        ask("head", "sbatch --time=90 --mem=2000 " + distribution + "/slurm/single-core.sbatch jobs.txt ./job");
        Farm.until("it has ended", () -> ask("head", "squeue -h").isEmpty());
        assertThat(farm.read("1.slog")).contains("CPU_IDs=0-3 Mem=2000\n");
    }

    @Test
    void jobsHaveTheSubmissionsDirectoryAndVariablesWhateverTheSiteExports() {
        becomeUser();
        farm.script("job", "echo $SLURM_SUBMIT_DIR $SLURM_SUBMIT_HOST $MINE $(umask) ${LISTED-}");
        farm.write("jobs.txt", ". 1 host=n1\n. 2 host=n2\n");
        String submit = SUBMIT + "--nodes 2 --walltime 5m --batch-option=--nodelist=n1,n2";
        String expected = farm.directory() + " head kept 0027";

        ask("head", "umask 027; MINE=kept SBATCH_EXPORT=NONE " + submit);
        assertThat(farm.read("1.slog") + farm.read("2.slog")).isEqualTo((expected + "\n").repeat(2));

        ask("head", "umask 027; MINE=kept SBATCH_EXPORT=HOME,LISTED=too " + submit);
        assertThat(farm.read("2.slog")).isEqualTo(expected + " too\n");
    }

    @Test
    void theLastTaskOfAnArrayRequeuesOnlyItself() {
        Path distribution = becomeUser();
        farm.script("launcher", "((SLURM_ARRAY_TASK_ID == 1)) || exit 75\nuntil [[ -e go ]]; do sleep 0.1; done");
        String sbatch = "SCHEDULER=./launcher sbatch --parsable --nodes=1 --array=1-2 ";

        String id = ask("head", sbatch + distribution + "/slurm/requeue.sbatch");

        Farm.until("the last task is queued again", () -> ask("head", "scontrol show job " + id + "_2")
                .matches("(?s).*JobState=PENDING.*Restarts=1.*"));
        assertThat(ask("head", "scontrol show job " + id + "_1")).contains("JobState=RUNNING", "Restarts=0");
    }
}
