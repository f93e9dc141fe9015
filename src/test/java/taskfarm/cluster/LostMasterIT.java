package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;
import static taskfarm.cluster.Witness.eachOf;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Running;

/** A master dies or freezes, and another takes over. */
class LostMasterIT extends OnCluster {
    private static final String IMPATIENT = RUN + " --host-timeout 4s";

    @Test
    void aKilledMasterLeavesNothingAndAnotherHostResumes() throws Exception {
        jobs.write(6, "", "if (($1 > 2)); then " + HOLD + "; fi");
        // The allocation stays, so that it is the farm that cleans up and not SLURM.
        sbatch("-N3 -w n1,n2,n3", IMPATIENT + "; sleep 600");
        jobs.awaitStarts(5);

        signal("KILL", jobs.firstOn("n1"));

        jobs.awaitNoneRunning();
        awaitNothingLeft("n1", "n2", "n3");
        JsonNode status = statusFrom("n4");
        assertThat(status.get("live").asBoolean()).isFalse();
        assertThat(status.get("running").asInt()).isZero();
        assertThat(status.get("succeeded").asInt()).isEqualTo(2);
        jobs.release();
        exited(0, run("n4", RUN + " --resume"));
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(6));
    }

    @Test
    void onItsOwnHostTheNextMasterWaitsForTheGuardianButNotForTheHostTimeout() {
        jobs.write(2, "", HOLD);
        start("n1", RUN + " -j 1 --host-timeout 1h");
        jobs.awaitStarts(1);
        Running joined = start("n2", "scheduler join jobs.txt -j 1");
        jobs.awaitStarts(2);
        String guardian = ask("n1", "pgrep -f guardian -P " + jobs.firstOn("n1").agent());
        ask("n1", "kill -STOP " + guardian);
        signal("KILL", jobs.firstOn("n1"));
        assertThat(exited(70, joined.finish()).err()).contains("n2 lost the master");

        Running next = start("n1", RUN + " -j 2 --resume");
        Farm.until("it says that it waits", () -> next.err().contains("for the last master's jobs"));
        assertThat(jobs.starts()).hasSize(2);
        ask("n1", "kill -CONT " + guardian);

        jobs.awaitStarts(4);
        jobs.release();
        exited(0, next.finish());
    }

    @Test
    void theNextMasterWaitsForAHostThatMissedTheDeathOfTheLast() {
        jobs.write(2, "", HOLD);
        start("n1", IMPATIENT + " -j 1");
        jobs.awaitStarts(1);
        start("n2", "scheduler join jobs.txt -j 1");
        jobs.awaitStarts(2);
        signal("STOP", jobs.firstOn("n2"));
        signal("KILL", jobs.firstOn("n1"));
        damage();

        Running next = start("n1", RUN + " -j 2 --resume");
        jobs.awaitStarts(4);
        jobs.release();

        exited(0, next.finish());
        assertThat(jobs.ends()).containsExactlyInAnyOrder("1", "2");
    }

    @Test
    void aFrozenMasterIsSupersededFromAnotherHostAndStopsWhenItWakes() {
        jobs.write(2, "", HOLD);
        Batch first = sbatch("-N2 -w n1,n2", IMPATIENT);
        jobs.awaitStarts(2);

        signal("STOP", jobs.firstOn("n1"));
        Running second = start("n3", RUN + " -j 2 --resume");
        jobs.awaitStarts(4);
        signal("CONT", jobs.firstOn("n1"));

        assertThat(exited(70, first.finish()).err()).contains("another master took over");
        jobs.release();
        exited(0, second.finish());
        assertThat(jobs.starts()).hasSize(4);
        assertThat(jobs.ends()).containsExactlyInAnyOrder("1", "2");
        assertThat(farm.column("host")).containsExactly("n3", "n3");
    }
}
