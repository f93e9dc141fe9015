package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The journal at work: resuming, retrying, and the faults that must lose nothing. */
class ResumeIT {
    private static final String FIRST_SEGMENT = "jobs.txt.run/journal-0001-0001.log";

    @RegisterExtension
    final Farm farm = new Farm();

    @BeforeEach
    void makeProgram() {
        farm.script("note", "echo \"$*\" >> ran; echo try $SCHEDULER_ATTEMPT $SCHEDULER_SEED; [ ! -e bad-$1 ]");
    }

    private void listJobs(int count) {
        farm.write(
                "jobs.txt",
                IntStream.range(0, count).mapToObj(i -> ". n" + i + "\n").collect(Collectors.joining()));
    }

    private List<String> ran() {
        return farm.read("ran").lines().toList();
    }

    @Test
    void resumesByContentEvenAfterTheTreeHasMoved() {
        farm.write("jobs.txt", ". a\n. b\n. c\n. d\n");
        farm.write("bad-b", "");
        assertThat(farm.run("jobs.txt", "./note", "--keep-going").status()).isEqualTo(1);
        String seed = farm.column("seed").get(1);
        farm.write("jobs.txt", ". new\n. c -- changed\n. b\n. a mem=1G\n");
        Farm.Result result = farm.bash("rm ran bad-b; mkdir moved; mv * moved 2>/dev/null; cd moved &&"
                + " scheduler -j1 jobs.txt ./note --resume");
        assertThat(result.status()).isZero();
        assertThat(result.err()).contains("1 already succeeded; 1 new, 1 changed and 1 unfinished to run; 1 no longer");
        assertThat(farm.read("moved/ran")).isEqualTo("new\nc changed\nb\n");
        assertThat(farm.read("moved/b.slog.1")).isEqualTo("try 1 " + seed + "\n");
        assertThat(farm.read("moved/b.slog")).isEqualTo("try 2 " + seed + "\n");
        assertThat(farm.exists("moved/c.slog.1")).isTrue();
    }

    @Test
    void aPlainRunRunsEverythingAndDestroysNoHistory() {
        listJobs(2);
        farm.run("jobs.txt", "./note", "--seed", "5");
        String history = farm.read(FIRST_SEGMENT);
        List<String> seeds = farm.column("seed");
        farm.run("jobs.txt", "./note", "--seed", "5");
        assertThat(ran()).hasSize(4);
        assertThat(farm.read(FIRST_SEGMENT)).isEqualTo(history).contains("ended");
        assertThat(farm.column("seed")).isEqualTo(seeds);
        assertThat(farm.run("jobs.txt", "./note", "--resume", "--seed", "6").status())
                .isEqualTo(2);
    }

    @Test
    void aFileFromAnEarlierAttemptDoesNotCount() {
        farm.script("flaky", "case $SCHEDULER_ATTEMPT in 1) echo x > out; exit 4;; 3) echo y > out;; esac");
        farm.write("jobs.txt", ". in expect=out\n");
        Farm.Result result = farm.run("jobs.txt", "./flaky", "--retries", "5");
        assertThat(result.status()).isZero();
        assertThat(farm.column("attempts")).containsExactly("3");
        assertThat(farm.exists("in.slog.2")).isTrue();
    }

    @Test
    void theSummarysCommandRepeatsAFailure() {
        farm.script("it's", "echo \"$1 in $PWD\"; exit 5");
        farm.write("a b/keep", "");
        farm.write("jobs.txt", "'a b' $(x);y\n");
        String summary = farm.run("jobs.txt", "./it's").err();
        Farm.Result again = farm.bash(summary.replaceAll("(?s).*to repeat it: ([^\n]*)\n.*", "$1"));
        assertThat(again.status()).isEqualTo(5);
        assertThat(again.out()).isEqualTo("$(x);y in " + farm.path("a b") + "\n");
    }

    @Test
    void aSecondMasterIsRefusedAndADeadOneIsNeverLive() {
        farm.script("hold", "echo $$ > pid; [ -e go ] || sleep 1000");
        listJobs(1);
        Farm.Running first = farm.start("jobs.txt", "./hold");
        farm.awaitFile("pid");
        Farm.Result second = farm.run("jobs.txt", "./hold", "--resume");
        assertThat(second.status()).isEqualTo(2);
        assertThat(second.err()).contains("in use by process " + first.process().pid());
        JsonNode status = farm.json("status", "jobs.txt", "--json");
        assertThat(status.get("live").asBoolean()).isTrue();
        assertThat(status.get("running").asInt()).isEqualTo(1);
        first.signal("KILL");
        first.finish();
        status = farm.json("status", "jobs.txt", "--json");
        assertThat(status.get("live").asBoolean()).isFalse();
        assertThat(status.get("running").asInt()).isZero();
        farm.write("go", "");
        assertThat(farm.run("jobs.txt", "./hold", "--resume").status()).isZero();
    }

    @Test
    void cancelStopsARunAsTermWould() {
        farm.script("hold", "echo $$ > pid; sleep 1000");
        listJobs(1);
        Farm.Running run = farm.start("jobs.txt", "./hold");
        farm.awaitFile("pid");
        assertThat(farm.run("cancel", "jobs.txt").status()).isZero();
        assertThat(run.finish().status()).isEqualTo(143);
    }

    @Test
    void killedAtTwentyRandomMomentsItLosesNothingAndRepeatsLittle() {
        int jobs = 1500;
        int workers = 3;
        int kills = 20;
        farm.script("note", "echo $1 >> ran; until (( $(wc -l < ran) <= $(< allowed) )); do sleep 0.01; done");
        listJobs(jobs);
        String[] words = {"-j", "" + workers, "jobs.txt", "./note", "-nostdout", "--resume"};
        Random random = new Random(20);
        for (int kill = 0; kill < kills; kill++) {
            // One in four is killed during its start-up. The gate keeps a slow test from letting the list run out.
            boolean early = random.nextInt(4) == 0;
            int moment = ran().size() + 1 + random.nextInt(20);
            farm.write("allowed", "" + (moment + 45));
            long claims = filesInRunFolder();
            Farm.Running run = farm.start(words);
            Farm.until("the moment has come", () -> early ? filesInRunFolder() > claims : ran().size() >= moment);
            run.process().destroyForcibly();
            assertThat(run.finish().status()).isEqualTo(137);
        }
        farm.write("allowed", "1000000");
        assertThat(farm.run(words).status()).isZero();
        assertThat(ran().stream().distinct()).hasSize(jobs);
        assertThat(ran()).hasSizeLessThanOrEqualTo(jobs + workers * kills);
        assertThat(farm.column("state")).hasSize(jobs).containsOnly("succeeded");
    }

    private long filesInRunFolder() {
        String[] names = farm.path("jobs.txt.run").toFile().list();
        return names == null ? 0 : names.length;
    }

    @Test
    void aZeroedFirstBlockCostsOnlyTheJobsInIt() throws IOException {
        listJobs(200);
        farm.run("jobs.txt", "./note");
        List<String> seeds = farm.column("seed");
        byte[] journal = Files.readAllBytes(farm.path(FIRST_SEGMENT));
        Arrays.fill(journal, 0, 4096, (byte) 0);
        Files.write(farm.path(FIRST_SEGMENT), journal);
        Farm.Result result = farm.run("jobs.txt", "./note", "--resume");
        assertThat(result.status()).isZero();
        assertThat(result.err()).contains("damaged");
        assertThat(ran()).hasSizeBetween(201, 270);
        assertThat(farm.column("state")).hasSize(200).containsOnly("succeeded");
        assertThat(farm.column("seed").get(199)).isEqualTo(seeds.get(199));
    }

    @Test
    void aNewerFormatIsRefusedUntouched() {
        listJobs(1);
        farm.write(FIRST_SEGMENT, "scheduler-journal 2\n");
        Farm.Result result = farm.run("jobs.txt", "./note");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("format 2");
        assertThat(filesInRunFolder()).isEqualTo(1);
        assertThat(ran()).isEmpty();
    }

    @Test
    void aFullDiskStopsTheRunAndAReadOnlyPlaceDoesNot() {
        assumeTrue(farm.bash("unshare -rm true").status() == 0, "needs a mount namespace, for a small disk");
        listJobs(400);
        Farm.Result full = farm.bash(
                "mkdir small; unshare -rm bash -c 'mount -t tmpfs -o size=64k x small;"
                        + " scheduler -j2 jobs.txt ./note -noexit --run-dir small/run; s=$?; cp -r small/run jobs.txt.run; exit $s'");
        assertThat(full.status()).isEqualTo(70);
        assertThat(full.err()).contains("No space left");
        assertThat(full.out()).doesNotContain("Finished normally");
        assertThat(ran()).hasSizeBetween(1, 399);
        assertThat(farm.run("jobs.txt", "./note", "--resume").status()).isZero();
        assertThat(ran()).hasSizeBetween(400, 402);

        Farm.Result readOnly = farm.bash("unshare -rm bash -c 'mount -t tmpfs x small; echo . x > small/jobs.txt;"
                + " mount -o remount,bind,ro small; scheduler small/jobs.txt ./note'");
        assertThat(readOnly.status()).isZero();
        assertThat(readOnly.err())
                .contains("jobs.txt.run: the run folder can't be made, as you can't write in ")
                .contains("/small. The run keeps no journal; give --run-dir");
    }

    @Test
    void aRunFolderOfFormatOneOpensAndResumes() {
        Path fixture = Path.of("src/test/resources/formats/journal-1").toAbsolutePath();
        farm.bash("cp -r '" + fixture + "'/. . && mv run-folder jobs.txt.run");
        assertThat(farm.column("state")).containsExactly("succeeded", "failed", "succeeded", "not-started", "timeout");
        assertThat(farm.column("attempts")).containsExactly("1", "2", "1", "2", "2");
        assertThat(farm.column("seed").get(0)).isEqualTo("104601781");
        Farm.Result check = farm.run("check", "jobs.txt", "/bin/sh", "--resume", "--", "-e");
        assertThat(check.out()).contains("2 already succeeded; 0 new, 0 changed and 3 unfinished");
        farm.bash("mkdir missing; echo true | tee fail.sh slow.sh missing/ok.sh");
        assertThat(farm.run("jobs.txt", "/bin/sh", "--resume", "--", "-e").status())
                .isZero();
        assertThat(farm.column("attempts")).containsExactly("1", "3", "1", "3", "3");
    }

    @Test
    void aStoredPipelineWithAnMpiJobAndACancelledOneOpens() {
        Path fixture = Path.of("src/test/resources/formats/journal-1-pipeline").toAbsolutePath();
        farm.bash("cp -r '" + fixture + "'/. . && mv run-folder jobs.txt.run");

        assertThat(farm.column("state"))
                .containsExactly("succeeded", "succeeded", "cancelled", "not-started", "succeeded");
        assertThat(farm.column("host").get(1)).isEqualTo("n2,n1");
        assertThat(farm.column("reason").get(3)).isEqualTo("it depends on line 3, which was cancelled");
        assertThat(farm.run("log", "jobs.txt", "--name", "solve").out()).isEqualTo("n1\nn1\nn2\nn2\nn2\nn2\n");
    }

    @Test
    void aStoredRunWhoseMasterWasTakenOverOpens() {
        Path fixture =
                Path.of("src/test/resources/formats/journal-1-allocations").toAbsolutePath();
        farm.bash("cp -r '" + fixture + "'/. . && mv run-folder jobs.txt.run");

        assertThat(farm.column("state")).containsExactly("succeeded", "succeeded", "succeeded", "failed");
        assertThat(farm.column("attempts")).containsOnly("1");
        assertThat(farm.run("log", "jobs.txt").out()).isEqualTo("early\nspans\nspans too\n");
        assertThat(farm.run("status", "jobs.txt").out()).startsWith("Ended with exit status 1");
    }

    @Test
    void statusTellsEarlierSuccessesFromThoseOfTheLastRun() {
        listJobs(2);
        farm.run("jobs.txt", "./note");
        assertThat(farm.run("status", "jobs.txt").out()).doesNotContain("before this run");
        farm.run("jobs.txt", "./note", "--resume");
        assertThat(farm.run("status", "jobs.txt").out().lines())
                .contains("2 jobs: 2 succeeded", "2 had succeeded before this run");
    }

    /** A resume of this list that waits for an agent of a crashed master, until {@link #signAgentOut}. */
    private Farm.Running resumeAfterCrash(String list) {
        farm.write("jobs.txt", "");
        Farm.Running crashed = farm.start("jobs.txt", "./note", "--stay", "--host-timeout", "10m");
        Farm.until("it has begun", () -> farm.read(FIRST_SEGMENT).contains("began"));
        crashed.signal("KILL");
        crashed.finish();
        farm.write("jobs.txt.run/agent-1.present", "");
        farm.write("jobs.txt", list);
        Farm.Running resume = farm.start("jobs.txt", "./note", "--resume");
        String waiting = "for the last master's jobs to be stopped";
        Farm.until(
                "it waits or ends",
                () -> resume.err().contains(waiting) || !resume.process().isAlive());
        assertThat(resume.err()).contains(waiting);
        return resume;
    }

    private void signAgentOut() {
        farm.bash("rm jobs.txt.run/agent-1.present");
    }

    @Test
    void aResumeThatIsRefusedStillWaitsForTheJobsOfACrashedMaster() {
        Farm.Running refused = resumeAfterCrash(". a cores=many\n");
        signAgentOut();
        assertThat(refused.finish().status()).isEqualTo(2);
    }

    @Test
    void aRunThatIsCancelledWhileItWaitsStartsNoJob() {
        Farm.Running resume = resumeAfterCrash(". a\n");
        farm.start("cancel", "jobs.txt");
        Farm.until(
                "it has been asked to stop",
                () -> farm.bash("ls jobs.txt.run/master-0002.request-*").status() == 0);
        signAgentOut();
        assertThat(resume.finish().status()).isEqualTo(143);
        assertThat(farm.column("attempts")).containsExactly("0");
    }

    @Test
    void checkRefusesWhatTheRunWould() {
        listJobs(1);
        farm.run("jobs.txt", "./note", "--seed", "1");
        Farm.Result otherSeed = farm.run("check", "jobs.txt", "./note", "--resume", "--seed", "2");
        assertThat(otherSeed.status()).isEqualTo(2);
        assertThat(otherSeed.err()).contains("has the key 1");

        Farm.Result noLogs = farm.bash("echo true >cmds.txt; touch cmds.txt.run; scheduler check cmds.txt --commands");
        assertThat(noLogs.status()).isEqualTo(2);
        assertThat(noLogs.err()).contains("give --run-dir or -nostdout");

        Farm.Result badLog = farm.bash("mkdir n0.elog; scheduler check jobs.txt ./note -nostdout --stderr file");
        assertThat(badLog.status()).isEqualTo(2);
        assertThat(badLog.out()).contains("`n0.elog` can't be written");
    }

    @Test
    void checkFindsMistakesAndRunsNothing() {
        farm.write("crlf", "#!/bin/sh\r\n").toFile().setExecutable(true);
        farm.write("jobs.txt", ". 'a b' -- 1\n. 'a b' -- 2\nnodir x\n");
        Farm.Result result = farm.run("check", "jobs.txt", "./crlf");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.out())
                .contains("CRLF", "jobs.txt:2: note: its log would clash", "jobs.txt:3: the directory `nodir` doesn't")
                .contains("/crlf 'a b' 2 > 'a b.2.slog'", "3 jobs; 2 mistakes");
        listJobs(1);
        assertThat(farm.run("check", "jobs.txt", "./note").status()).isZero();
        assertThat(farm.directory().toFile().list()).containsExactlyInAnyOrder("crlf", "jobs.txt", "note");
    }
}
