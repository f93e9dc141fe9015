package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.e2e.Farm;
import taskfarm.state.Stage;

/** Whole runs under the {@link StandIns}, whose hosts are all this one. */
class StandInsIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void theIntWithWhichLsfStopsAJobWithdrawsTheSuccessesJustBefore() throws IOException {
        Witness jobs = new Witness(farm);
        // The first job exits with 0, as if it had trapped the signal. The second brings the master its own.
        String second = "trap 'date +%s%3N >stopped; exit' INT TERM; kill -INT $PPID; " + Witness.HOLD;
        jobs.write(2, "", "if (($1 == 1)); then date +%s%3N >succeeded; else " + second + "; fi");
        farm.environment.putAll(StandIns.environment("lsf", farm.directory()));
        farm.environment.merge("PATH", ":" + System.getenv("PATH"), String::concat);

        String line = "LSB_JOBID=7 LSB_MCPU_HOSTS=\"$(uname -n) 1\" exec " + Farm.SCHEDULER + " jobs.txt ./job";

        // On a busy machine the signal may come too late to put the success in doubt. Such a run shows nothing.
        Farm.until("the signal has come just after the success", () -> {
            Farm.Result result = farm.bash("rm -f succeeded stopped; " + line);
            assertThat(result.status()).as(result.err()).isEqualTo(130);
            assertThat(result.err()).contains("warning: bjobs failed: Job <7> is not found; give --walltime");
            return millisIn("stopped") - millisIn("succeeded") < Stage.Ended.LONGEST_MILLIS;
        });

        assertThat(farm.column("state")).containsExactly("interrupted", "interrupted");
    }

    /** The stand-in kills no job at its walltime, so only the farm can have ended this one. */
    @Test
    void aPbsAllocationThatHasJoinedLeavesBeforeItsEnd() throws IOException {
        Witness jobs = new Witness(farm);
        jobs.write(3, "", Witness.HOLD);
        farm.environment.putAll(StandIns.environment("pbs", farm.directory()));
        farm.environment.merge("PATH", ":" + System.getenv("PATH"), String::concat);
        Farm.Running run = farm.start("jobs.txt", "./job", "-j", "1", "--grace", "1s");
        jobs.awaitStarts(1);
        farm.script("lend", """
                #PBS -l select=2:ncpus=1
                #PBS -l walltime=00:00:12
                cd "$PBS_O_WORKDIR" && exec\s""" + Farm.SCHEDULER + " join jobs.txt");

        farm.bash("qsub lend");

        farm.awaitFile("jobs/101/status");
        assertThat(farm.read("jobs/101/status"))
                .as(farm.read("jobs/101/output"))
                .isEqualTo("0\n");
        assertThat(run.process().isAlive()).isTrue();
        jobs.release();
        assertThat(run.finish().status()).isZero();
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(Witness.eachOf(3));
    }

    private long millisIn(String file) {
        return Long.parseLong(farm.read(file).strip());
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            value = {
                "pbs    | qsub  | s/ncpus=32:mpiprocs=32/ncpus=2/",
                "torque | qsub  | s/select=.*/nodes=2:ppn=2/",
                "lsf    | bsub  | s/^#PBS -N.*/#BSUB -n 4\\n#BSUB -R \"span[ptile=2]\"/; /^#PBS/d; /PBS_O_WORKDIR/d"
            })
    void theShippedScriptUsesEveryCpuOfTwoHosts(String system, String submit, String edit) throws IOException {
        Witness jobs = new Witness(farm);
        jobs.write(4, "", "echo $JOBFILE $(pwd -P) >>seen; " + Witness.HOLD);
        farm.environment.putAll(StandIns.environment(system, farm.directory()));
        // The launcher needs Java and the usual commands, which come after the stand-ins.
        farm.environment.merge("PATH", ":" + System.getenv("PATH"), String::concat);
        String variables = "SCHEDULER=" + Farm.SCHEDULER + " JOBFILE=jobs.txt EXECUTABLE=./job ";

        farm.bash("sed '" + edit + "' " + Farm.HOME + "/slurm/single-core.pbs | " + variables + submit);
        Farm.until(
                "four jobs run or the run is over", () -> jobs.starts().size() == 4 || farm.exists("jobs/101/status"));
        jobs.release();
        farm.awaitFile("jobs/101/status");

        assertThat(farm.read("jobs/101/status"))
                .as(farm.read("jobs/101/output"))
                .isEqualTo("0\n");
        assertThat(farm.column("host")).containsExactlyInAnyOrder("n1", "n1", "n2", "n2");
        assertThat(farm.read("seen").lines()).hasSize(4).containsOnly("jobs.txt " + farm.directory());
    }
}
