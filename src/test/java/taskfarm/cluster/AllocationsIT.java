package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;
import static taskfarm.cluster.Witness.eachOf;

import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Running;
import taskfarm.journal.LeaseRecord;
import taskfarm.journal.RunFolder;

/** An ordinary user's {@code submit --allocations} under SLURM. */
class AllocationsIT extends OnCluster {
    private static final String SUBMIT = "scheduler submit jobs.txt ./job --nodes 1 ";

    @BeforeEach
    void logIn() {
        becomeUser();
    }

    @Test
    void jobsRunOnceWhileFourAllocationsEndOneAfterAnother() throws IOException {
        StaggeredAllocations.run(this, "--batch-option=--hold", "scontrol release");
        awaitQueue("");
    }

    @Test
    void jobsOnOtherHostsOutliveTheMasterAndThenItsNode() throws IOException {
        jobs.write(3, "", "if (($1 < 4)); then " + HOLD + "; fi; echo out $1");
        cluster.on("head", "chown", "user", farm.path("jobs.txt").toString());
        Running waiting =
                start("head", SUBMIT + "--allocations 3 --walltime 10m -j 2 --host-timeout 20s --stay --wait");
        jobs.awaitStarts(3);
        Farm.until(
                "all three have joined", () -> statusFrom("head").get("hosts").size() == 3);
        LeaseRecord first = master();
        ask(first.host(), "kill -KILL " + first.process().pid());

        // These come between two masters.
        Running added = start("head", "scheduler add jobs.txt --wait '. 4'");
        assertThat(exited(2, run("head", RUN + " --resume")).err()).contains("in use");
        assertThat(exited(0, added.finish()).out()).isEqualTo("out 4\n");
        assertThat(jobs.starts()).hasSize(4);

        String host = master().host();
        long lost = jobs.starts().stream()
                .limit(3)
                .filter(start -> start.host().equals(host))
                .count();
        damage().crash(host);
        assertThat(statusFrom("head").get("phase").asText()).isEqualTo("running");
        assertThat(ask("head", "scheduler retry jobs.txt --lines 4 --redo")).contains("put 1 job");
        assertThat(statusFrom("head").get("master_host").asText()).isNotEqualTo(host);
        jobs.release();
        Farm.until("all have ended", () -> statusFrom("head").get("succeeded").asInt() == 4);
        ask("head", "scheduler cancel jobs.txt --drain");

        exited(0, waiting.finish());
        assertThat(jobs.ends()).containsExactlyInAnyOrder("1", "2", "3", "4", "4");
        assertThat(jobs.starts()).hasSize(5 + (int) lost);
    }

    @Test
    void queuedAllocationsAreHeldWhileJobsAreBlockedAndRemovedWhenNoneIsLeft() {
        jobs.script("", "hold go$1");
        farm.write("jobs.txt", ". 1 name=first\n. 2 after=first time=1s\n. 3 after=first time=1s\n");
        Running waiting =
                start("head", SUBMIT + "--allocations 3 --walltime 10m -j 1 --batch-option=--nodelist=n1 --wait");
        awaitQueue("JobHeldUser JobHeldUser None");
        farm.write("go1", "");
        Farm.until("they are released", () -> !queue().contains("Held"));
        farm.write("go2", "");
        awaitQueue("None");
        assertThat(jobs.isRunning("3")).isTrue();
        farm.write("go3", "");

        assertThat(exited(0, waiting.finish()).err())
                .contains("up to 3 allocations at once, and 3 in all", "at most 0.5 node-hours");
        assertThat(jobs.ends()).containsExactly("1", "2", "3");
    }

    @Test
    void anIdlePoolGoesOnInOneAllocationEvenAfterItsMastersWasKilled() {
        farm.write("jobs.txt", "");
        jobs.script("", "");
        ask("head", SUBMIT + "--allocations 4 --walltime 10m --stay --batch-option=--dependency=singleton");
        awaitQueue("JobHeldUser JobHeldUser JobHeldUser None");

        ask("head", "scancel " + runningId());
        Farm.until("one is released", () -> farm.exists("jobs.txt.run/master-0002.claim"));
        assertThat(queue()).isEqualTo("JobHeldUser JobHeldUser None");

        String id = runningId();
        ask("head", "scancel --full --signal=KILL " + id);
        Farm.until("a look at the run has released one", () -> {
            statusFrom("head");
            return farm.exists("jobs.txt.run/master-0003.claim");
        });
        assertThat(queue()).isEqualTo("JobHeldUser None");
        ask("head", "scheduler cancel jobs.txt");
        awaitQueue("");
    }

    @Test
    void cancelStopsEveryAllocationAndAResumeGoesOn() {
        jobs.write(3, "", "");
        jobs.script("trap 'exit 0' TERM", HOLD);
        String submit = SUBMIT + "--allocations 2 --chain 2 --walltime 10m -j 1";
        assertThat(ask("head", submit))
                .matches("Submitted batch job \\d+, \\d+ to slurm, to be followed by (\\d+[,;] ){4}its.*");
        jobs.awaitStarts(2);

        assertThat(ask("head", "scheduler cancel jobs.txt")).startsWith("cancelled");
        awaitQueue("");
        assertThat(farm.column("state")).containsExactly("interrupted", "interrupted", "pending");
        assertThat(ask("head", "ls jobs.txt.run")).doesNotContain("secret");
        jobs.release();
        ask("head", submit + " --resume --wait");
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(3));
    }

    @Test
    void allocationsThatKeepFailingStopTheRunWithTheCause() {
        jobs.write(1, "", "");
        String submit = SUBMIT + "--allocations 2 --chain 9 --walltime 10m --wait ";

        assertThat(exited(2, run("head", submit + "--setup 'echo >>tries; false'"))
                        .err())
                .contains("3 allocations in a row failed to start: --setup failed on n", "echo >>tries; false");
        assertThat(exited(70, run("head", submit + "--host-setup 'echo no licence >&2; false'"))
                        .err())
                .contains("3 allocations in a row failed to start", "--host-setup failed", "no licence");

        awaitQueue("");
        assertThat(farm.read("tries").lines().count()).isLessThan(10);
        assertThat(jobs.starts()).isEmpty();
    }

    @Test
    void mapAndAPipedListRunInSeveralAllocations() {
        String batch = " --allocations 2 --nodes 1 --walltime 5m ";

        assertThat(ask("head", "scheduler map sweep echo --over x=1,2,3 --format tsv" + batch + "-- v{x}"))
                .contains("v1", "v2", "v3");
        ask("head", "seq 3 | sed 's/^/echo /' | scheduler submit - --commands --run-dir piped --wait" + batch);

        assertThat(ask("head", "scheduler log piped")).isEqualTo("1\n2\n3");
    }

    private LeaseRecord master() throws IOException {
        RunFolder folder = new RunFolder(farm.path("jobs.txt.run").toString());
        return LeaseRecord.read(folder.claimFile(folder.latestMaster()));
    }

    private String runningId() {
        return ask("head", "squeue -h -t R -o %i");
    }

    /** Why each batch job waits, where "None" is one that runs. */
    private String queue() {
        return ask("head", "squeue -h -o %r | sort | xargs");
    }

    private void awaitQueue(String reasons) {
        Farm.until("the queue is [" + reasons + "]", () -> queue().equals(reasons));
    }
}
