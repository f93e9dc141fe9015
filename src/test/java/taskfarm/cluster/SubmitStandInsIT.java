package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.OnCluster.exited;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;

/** {@code submit} under the {@link StandIns}. */
class SubmitStandInsIT {
    private static final String SUBMIT = Farm.SCHEDULER + " submit jobs.txt --commands ";

    @RegisterExtension
    final Farm farm = new Farm();

    @ParameterizedTest(name = "{0}")
    @CsvSource({"pbs, select=2:ncpus=4", "torque, nodes=2:ppn=4", "lsf, -n 16"})
    void noMoreNodesAreAskedForThanThereAre(String system, String request) throws IOException {
        enter(system);
        farm.write("jobs.txt", "true\n".repeat(200));

        assertThat(exited(0, farm.bash(SUBMIT + "--time 10m --dry-run --backend " + system))
                        .out())
                .contains(request);
    }

    @Test
    void theChoiceBetweenTwoSystemsIsSaid() throws IOException {
        enter("pbs");
        farm.script("bin/sbatch", "exit 1");
        farm.write("jobs.txt", "true\n");
        String line = SUBMIT + "--nodes 1 --walltime 1m --dry-run";

        assertThat(farm.bash(line).err()).contains("sbatch and qsub are on PATH; chose slurm, and --backend names");
        assertThat(exited(0, farm.bash(line + " --backend pbs")).err()).isEmpty();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({"pbs, PBS_O_WORKDIR", "lsf, LS_SUBCWD"})
    void jobsHaveTheSurroundingsOfTheSubmission(String system, String directoryVariable) throws IOException {
        enter(system);
        farm.script("mine/tool", "echo $" + directoryVariable + " $OMP_NUM_THREADS $(umask) >seen");
        farm.write("jobs.txt", "tool\n");

        exited(
                0,
                farm.bash("umask 027; PATH=$PWD/mine:$PATH OMP_NUM_THREADS=4 " + SUBMIT
                        + "--nodes 1 --walltime 10m --wait --backend " + system));

        assertThat(farm.read("seen")).isEqualTo(farm.directory() + " 4 0027\n");
    }

    @Test
    void jobsShareOutTheMemoryAndGpusOfANode() throws IOException {
        enter("pbs");
        farm.write("jobs.txt", "flock -n lock sh -c 'echo $CUDA_VISIBLE_DEVICES >>seen; sleep 0.3'\n".repeat(2));

        Result run = exited(0, farm.bash(SUBMIT + "--mem 3G --gpus 2 --nodes 1 --walltime 10m --wait --backend pbs"));

        assertThat(run.err()).doesNotContain("warning");
        assertThat(farm.read("seen")).isEqualTo("0,1\n0,1\n");
    }

    @Test
    void aChainWhoseFirstLinkIsDeletedInTheQueueIsOver() throws IOException {
        enter("pbs");
        farm.write("no-history", "");
        farm.write("jobs.txt", "true\n");
        String submit = SUBMIT + "--backend pbs --walltime 10m ";
        exited(0, farm.bash(submit + "--nodes 5 --chain 2"));
        assertThat(farm.bash(submit + "--nodes 1").err()).contains("already submitted");

        exited(0, farm.bash("qdel 101.head"));

        assertThat(farm.run("status", "jobs.txt").out()).contains("102.head (allocation 2 of at most 3) will never");
        exited(0, farm.bash(submit + "--nodes 1 --wait"));
        assertThat(farm.bash("qstat -f 102.head; qstat -f 103.head").out()).isEmpty();
    }

    /** The launcher needs Java and the usual commands, which come after the stand-ins. */
    private void enter(String system) throws IOException {
        farm.environment.putAll(StandIns.environment(system, farm.directory()));
        farm.environment.merge("PATH", ":" + System.getenv("PATH"), String::concat);
    }
}
