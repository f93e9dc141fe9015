package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;
import static taskfarm.cluster.Witness.eachOf;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;
import taskfarm.os.Threads;

/** Worker hosts that go, and those that only seem to. */
class LostHostIT extends OnCluster {
    private static final String IMPATIENT = RUN + " --host-timeout 4s";
    /** Here time itself is the stimulus: longer than the host timeout and the guardians' lease. */
    private static final Duration LONG_SILENCE = Duration.ofSeconds(6);

    @Test
    void theJobOfAKilledAgentRunsElsewhereWithoutAnyTimeout() {
        Batch batch = startWithASpareWorker(RUN + " --host-timeout 1h");

        signal("KILL", jobs.firstOn("n2"));

        finishWithout("n2", batch);
    }

    @Test
    void theJobOfANodeThatIsPoweredOffRunsElsewhere() {
        Batch batch = startWithASpareWorker(IMPATIENT);

        damage().crash("n2");

        assertThat(finishWithout("n2", batch).err()).contains("silent for 4");
    }

    @Test
    void aFrozenAgentsJobIsStoppedBeforeItRunsElsewhereAndTheThawedAgentLeaves() {
        Batch batch = startWithASpareWorker(IMPATIENT);

        signal("STOP", jobs.firstOn("n2"));
        jobs.awaitStarts(3);
        signal("CONT", jobs.firstOn("n2"));

        awaitNothingLeft("n2");
        finishWithout("n2", batch);
    }

    @Test
    void aHostThatIsCutOffStopsItsJobBeforeItRunsElsewhere() {
        Batch batch = startWithASpareWorker(IMPATIENT);

        damage().cut("n2");
        jobs.awaitStarts(3);
        cluster.mend("n2");

        awaitNothingLeft("n2");
        finishWithout("n2", batch);
    }

    @Test
    void aJobThatTakesDownThreeHostsFailsAndTheOthersSucceed() {
        jobs.write(4, "", "if [[ $1 == 1 ]]; then kill -KILL $PPID; hold never; fi");

        Result result = exited(1, salloc("-N4", RUN + " --keep-going").finish());

        assertThat(result.err()).contains("3 hosts were lost while they ran it");
        assertThat(farm.column("state")).containsExactly("failed", "succeeded", "succeeded", "succeeded");
        assertThat(jobs.starts()).filteredOn(start -> start.job().equals("1")).hasSize(3);
    }

    @Test
    void aSuspendedAllocationLosesNoHost() {
        jobs.write(2, "", HOLD);
        Batch batch = sbatch("-N2 -w n1,n2", IMPATIENT);

        suspendForAWhile();

        assertNothingLost(batch.finish(), 2);
    }

    @Test
    void norDoesItWhereTheMasterIsOutsideAndGoesOn() {
        jobs.write(2, "", HOLD);
        Running run = salloc("-N2 -w n1,n2", IMPATIENT);

        suspendForAWhile();

        assertNothingLost(run.finish(), 2);
    }

    @Test
    void aMasterThatCannotWriteLosesNoHost() {
        jobs.write(4, "", "if (($1 <= 2)); then hold first; fi");
        // The shell keeps the pipe open and unread, and dd fills it to the brim.
        Batch batch = sbatch("-N2 -w n1,n2", "mkfifo pipe; exec 7<>pipe; " + IMPATIENT + " >pipe");
        jobs.awaitStarts(2);
        farm.bash("dd if=/dev/zero of=pipe bs=1 oflag=nonblock");
        farm.write("first", "");
        Farm.until("two jobs have ended", () -> jobs.ends().size() >= 2);

        Threads.pause(LONG_SILENCE);
        assertThat(farm.exists(batch.name() + ".status")).isFalse();
        farm.startCommand(List.of("cat", "pipe"));

        assertNothingLost(batch.finish(), 4);
    }

    private void suspendForAWhile() {
        jobs.awaitStarts(2);
        String id = ask("head", "squeue -h -o %A");
        ask("head", "scontrol suspend " + id);
        String state = "ps -o stat= -p " + jobs.firstOn("n2").agent();
        Farm.until("the agent is stopped", () -> ask("n2", state).startsWith("T"));
        Threads.pause(LONG_SILENCE);
        ask("head", "scontrol resume " + id);
        jobs.release();
    }

    private void assertNothingLost(Result result, int count) {
        assertThat(exited(0, result).err()).doesNotContain("lost");
        assertThat(jobs.starts()).hasSize(count);
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(count));
    }

    /**
     * One job runs on n2 and one on n3, and both ignore TERM. The master's host has an idle worker, which takes the job
     * of n2 the moment that the master allows it.
     */
    private Batch startWithASpareWorker(String line) {
        jobs.script("trap '' TERM", "if [[ $1 == filler ]]; then hold others; else " + HOLD + "; fi");
        farm.write("jobs.txt", ". filler host=n1\n. 1\n. 2\n");
        Batch batch = sbatch("-N3 -w n1,n2,n3", line);
        jobs.awaitStarts(3);
        assertThat(jobs.firstOn("n1").job()).isEqualTo("filler");
        farm.write("others", "");
        farm.awaitFile("ends");
        farm.bash("sed -i /^filler/d starts ends");
        return batch;
    }

    private Result finishWithout(String host, Batch batch) {
        jobs.awaitStarts(3);
        jobs.release();
        Result result = exited(0, batch.finish());
        assertThat(result.err()).contains("lost host " + host);
        assertThat(result.out()).doesNotContain("ERROR");
        assertThat(jobs.startsByHost()).isEqualTo(Map.of("n1", 1L, "n2", 1L, "n3", 1L));
        assertThat(jobs.ends()).containsExactlyInAnyOrder("1", "2");
        return result;
    }
}
