package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.cluster.StandIns;
import taskfarm.e2e.Farm.Result;
import taskfarm.journal.LeaseRecord;
import taskfarm.os.Notices;
import taskfarm.workflow.submit.BatchSettings;
import taskfarm.workflow.submit.LaunchedRun;
import taskfarm.workflow.submit.RunLauncher;

/** {@code submit} with the local backend, and with the stand-ins for PBS, Torque and LSF. */
class SubmitIT {
    private static final String HOLD = "echo $$ >started; while [[ -e hold ]]; do sleep 0.05; done";

    @RegisterExtension
    final Farm farm = new Farm();

    @AfterEach
    void letDetachedRunsEnd() {
        if (farm.path("hold").toFile().delete()) {
            farm.run("cancel", "jobs.txt");
        }
    }

    private Result submit(String... words) {
        List<String> all = new ArrayList<>(List.of("submit", "jobs.txt", "./job", "--backend", "local"));
        all.addAll(List.of(words));
        return farm.run(all.toArray(String[]::new));
    }

    @Test
    void waitReturnsTheFailedJobsStatusAndTheChainGoesNoFurther() {
        farm.write("jobs.txt", ". a\n");
        farm.script("job", "echo ran >>count; echo broken >&2; kill -SEGV $$");

        Result result = submit("--wait", "--chain", "2");

        assertThat(result.status()).as(result.err()).isEqualTo(139);
        assertThat(result.err()).contains("stderr| broken");
        assertThat(farm.read("count")).isEqualTo("ran\n");
        assertThat(farm.exists("jobs.txt.run/submission-0001.link-2.json")).isFalse();
    }

    @Test
    void aMistakeOrADryRunSubmitsNothing() {
        farm.script("job", "touch ran");
        farm.write("jobs.txt", "nowhere a\n");
        Result mistaken = submit();
        farm.write("jobs.txt", ". a\n");
        Result dry = submit("--dry-run", "--walltime", "90s", "--retries", "2");

        assertThat(mistaken.status()).isEqualTo(2);
        assertThat(mistaken.err()).contains("jobs.txt:1: the directory `nowhere`", "nothing was submitted");
        assertThat(dry.out()).startsWith("#!/bin/bash").contains("jobs.txt ./job --retries=2 --walltime=90s");
        assertThat(farm.directory().toFile().list()).containsExactlyInAnyOrder("job", "jobs.txt");
    }

    @Test
    void allocationsShowTheirBoundAndRefuseWhatTheyCannotDo() {
        farm.script("job", "true");
        farm.write("jobs.txt", ". a\n");

        assertThat(submit("--allocations", "10", "--chain", "2", "--walltime", "4h", "-j", "1", "--dry-run")
                        .err())
                .contains("up to 10 allocations at once, and 30 in all, each of 1 node for 4h: at most 120 node-hours");
        assertThat(submit("--allocations", "100", "--chain", "10").err()).contains("1100 batch jobs");
        assertThat(submit("--allocations", "2", "--release-idle").err()).contains("is for one allocation");
        assertThat(farm.run("jobs.txt", "./job", "--allocations=2").err()).contains("`scheduler submit` takes it");
        farm.write("jobs.txt", ". a name=a\n. b after=a\n");
        assertThat(submit("--allocations", "3", "--dry-run").err())
                .contains("give --chain 1 or more", "more than the 2 jobs can use");
        assertThat(farm.exists("jobs.txt.run")).isFalse();
    }

    @Test
    void theNextMasterTakesAddedLinesButNoChangedOnes() throws IOException {
        farm.script("job", "echo $1 >>count; " + HOLD);
        farm.write("jobs.txt", ". a\n. b\n");
        farm.write("hold", "");
        Farm.Running waiting = farm.start(
                "submit", "jobs.txt", "./job", "--backend", "local", "--allocations", "1", "-j", "1", "--wait");
        farm.awaitFile("started");
        long master = LeaseRecord.read(farm.path("jobs.txt.run/master-0001.claim"))
                .process()
                .pid();

        Farm.kill("STOP", master);
        farm.write("jobs.txt", ". a\n. b\n. c\n");
        Farm.kill("KILL", master);
        Farm.until("the line is taken", () -> farm.column("state").size() == 3);
        master = LeaseRecord.read(farm.path("jobs.txt.run/master-0002.claim"))
                .process()
                .pid();
        Farm.kill("STOP", master);
        farm.write("jobs.txt", ". x\n. y\n. z\n");
        Farm.kill("KILL", master);
        farm.bash("rm hold");

        assertThat(waiting.finish().status()).isZero();
        assertThat(farm.read("count")).isEqualTo("a\nb\nc\n");
    }

    @Test
    void aPipedListAndAwkwardWordsReachTheBatchJobAsTheyWere() {
        farm.script("bin/from-module", "printf '%s|' \"$@\" >>seen");
        String submit = "echo '. a' | LC_ALL=C scheduler submit - from-module --run-dir $'r \\303\\251$(touch hit)'"
                + " --backend local --setup 'PATH=$PWD/bin:$PATH; cd /' --wait --resume -- $'x\\n\\303\\251' '`touch hit`'";

        Result result = farm.bash(submit + " && " + submit);

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(farm.read("seen")).isEqualTo("x\n\u00e9|`touch hit`|a|");
        assertThat(farm.exists("hit")).isFalse();
    }

    @Test
    void aQueuedRunHidesAnEarlierSuccessRefusesASecondSubmissionAndCanBeCancelled() {
        farm.write("jobs.txt", ". a\n. b\n");
        farm.script("job", "echo $1 >>count");
        farm.write("hold", "");
        farm.run("jobs.txt", "./job");

        submit("--setup", HOLD);
        JsonNode queued = farm.json("status", "jobs.txt", "--json");
        Result second = submit();
        Result cancelled = farm.run("cancel", "jobs.txt");

        assertThat(queued.get("phase").asText()).isEqualTo("queued");
        assertThat(queued.get("succeeded").asInt()).isZero();
        assertThat(queued.get("pending").asInt()).isEqualTo(2);
        assertThat(second.status()).isEqualTo(2);
        assertThat(second.err()).contains("already submitted");
        assertThat(cancelled.out()).startsWith("cancelled batch job");
        farm.awaitGone("started");
        assertThat(farm.run("status", "jobs.txt").out()).contains("never began: it was cancelled");
        assertThat(farm.read("count")).hasLineCount(2);
    }

    @Test
    void ctrlCCancelsTheWholeChain() {
        farm.write("jobs.txt", ". a\n");
        farm.script("job", HOLD);
        farm.write("hold", "");
        Farm.Running waiting = farm.start("submit", "jobs.txt", "./job", "--backend=local", "--chain=1", "--wait");
        farm.awaitFile("started");
        assertThat(submit().err()).contains("in use by");

        waiting.signal("INT");

        assertThat(waiting.finish().status()).isEqualTo(130);
        farm.awaitGone("started");
        assertThat(farm.json("status", "jobs.txt", "--json").get("phase").asText())
                .isEqualTo("ended");
        assertThat(farm.exists("jobs.txt.run/submission-0001.link-2.json")).isFalse();
    }

    @Test
    void aBatchJobThatExitsWithZeroBeforeTheFarmIsNoSuccess() {
        farm.write("jobs.txt", ". a\n");
        farm.script("job", "true");

        Result silent = submit("--wait", "--setup", "exit 0");
        Result broken = submit("--wait", "--setup", "no-such-module");

        assertThat(silent.status()).isEqualTo(70);
        assertThat(broken.status()).isEqualTo(70);
        assertThat(broken.err()).contains("without a word", "--setup failed: no-such-module");
    }

    @Test
    void aChainBearsOneLinkThatDiesWithoutProgressButNotTwo() {
        farm.write("jobs.txt", ". a\n");
        farm.script("job", "echo $SCHEDULER_ATTEMPT >>attempts; kill -KILL $PPID");

        Result result = submit("--wait", "--chain", "4");

        assertThat(result.status()).as(result.err()).isEqualTo(70);
        assertThat(result.err()).contains("in two allocations in a row");
        assertThat(farm.read("attempts")).isEqualTo("1\n2\n");
    }

    @Test
    void aCheckpointIsProgressAndALinkWithoutAnyStopsTheChain() {
        farm.write("jobs.txt", ". a checkpoint=USR1\n");
        farm.script("job", """
                if ((SCHEDULER_ATTEMPT == 1)); then trap 'exit 75' USR1; fi
                echo $SCHEDULER_ATTEMPT >>attempts
                while sleep 0.05; do :; done""");

        Result result = submit("--wait", "--chain", "3", "--walltime", "8s", "--grace", "1s");

        assertThat(result.status()).as(result.err()).isEqualTo(75);
        assertThat(result.err()).contains("no job succeeded or saved a checkpoint in allocation 2");
        assertThat(farm.read("attempts")).isEqualTo("1\n2\n");
    }

    @Test
    void aLinkNeverResumesAGenerationThatItsChainDidNotRun() {
        farm.write("jobs.txt", ". a\n");
        farm.script("job", "echo $SCHEDULER_ATTEMPT >>attempts");
        farm.run("jobs.txt", "./job");

        Result result = submit("--wait", "--chain", "1", "--setup", "[ -e once ] || { touch once; exit; }");

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(farm.exists("jobs.txt.run/submission-0001.link-1.json")).isFalse();
        assertThat(farm.read("attempts")).isEqualTo("1\n1\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pbs", "torque", "lsf"})
    void otherSystemsAreDetectedSizedAndLeftWithNothingQueued(String system) throws IOException {
        farm.write("jobs.txt", ". a\n. b\n");
        farm.script("job", "echo $1");
        farm.environment.putAll(StandIns.environment(system, farm.path("server")));
        farm.environment.put("JAVA_HOME", System.getProperty("java.home"));

        Result result = farm.run("submit", "jobs.txt", "./job", "--time", "1m", "--chain", "1", "--wait");

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.out()).contains("to " + system + ", to be followed by 102");
        assertThat(result.err()).contains("only 2 CPUs", "walltime 3m");
        assertThat(farm.read("b.slog")).isEqualTo("b\n");
        assertThat(farm.read("server/jobs/102/state")).isEqualTo("F\n");
        assertThat(farm.exists("server/jobs/102/pid")).isFalse();
    }

    @Test
    void aJobsNameForPbsIsNotTakenForSlurmsCountOfNodes() throws IOException {
        farm.write("jobs.txt", ". a\n".repeat(8));
        farm.script("job", "true");
        farm.environment.putAll(StandIns.environment("pbs", farm.path("server")));
        farm.environment.put("JAVA_HOME", System.getProperty("java.home"));

        Result result = farm.run(
                "submit", "jobs.txt", "./job", "--time=1h", "--walltime=90m", "--batch-option=-N melt", "--dry-run");

        assertThat(result.out()).as(result.err()).contains("#PBS -l select=2:", "#PBS -N melt");
    }

    @Test
    void anOrderRunsHereAndThroughABackendFromAnyJvm() {
        farm.write("status", ". a\n");
        farm.script("job", "echo $1 $2; exit 3");
        RunLauncher order = new RunLauncher(
                Farm.HOME.toString(),
                Map.of("PATH", System.getenv("PATH"), "JAVA_HOME", System.getProperty("java.home")),
                farm.directory().toString(),
                "status",
                null,
                List.of("./job", "--quiet"),
                List.of("first"));
        List<String> said = new CopyOnWriteArrayList<>();

        LaunchedRun here = order.startHere(Notices.asLines(said::add));
        Farm.until("the run here has ended", () -> here.poll().isPresent());
        assertThat(here.poll()).as(said.toString()).hasValue(3);
        assertThat(here.view().orElseThrow().generation()).isEqualTo(1);
        LaunchedRun submitted = order.submit(BatchSettings.of("local", List.of()), Notices.asLines(said::add));
        Farm.until("the submitted run has ended", () -> submitted.poll().isPresent());
        assertThat(submitted.poll()).as(said.toString()).hasValue(3);
        assertThat(submitted.view().orElseThrow().generation()).isEqualTo(2);
        assertThat(farm.read("a.slog")).isEqualTo("first a\n");
    }
}
