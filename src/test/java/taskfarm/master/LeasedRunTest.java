package taskfarm.master;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import taskfarm.client.Phase;
import taskfarm.client.RunHandle;
import taskfarm.client.RunStatus;
import taskfarm.job.Attempt;
import taskfarm.job.BatchJob;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.job.Selection;
import taskfarm.joblist.RunConfig;
import taskfarm.journal.RunPaths;
import taskfarm.os.Notices;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.schedule.Policy;
import taskfarm.state.Stage;
import taskfarm.workflow.pool.AddedJobs;
import taskfarm.workflow.pool.Addition;
import taskfarm.workflow.pool.NewLines;

/** What those who watch a run make of a real run folder, whose master's part the test plays. */
class LeasedRunTest {
    @TempDir
    Path folder;

    private RunConfig request;
    private LeasedRun run;

    @BeforeEach
    void makePool() throws IOException {
        Files.createFile(
                folder.resolve("jobs"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        String top = folder.toString();
        List<Build> builds = List.of(Build.ofCommandLine("/bin/sh", "/bin/sh"));
        request = new RunConfig(
                RunPaths.of(top, "jobs", null),
                new CommandTemplate(
                        top,
                        top,
                        builds,
                        List.of(),
                        CommandTemplate.Mode.DIRECT,
                        false,
                        true,
                        CommandTemplate.Stderr.NONE,
                        "",
                        0,
                        false,
                        false,
                        0),
                Needs.NONE,
                new Policy(Policy.OnFailure.KEEP_GOING, 0, 0, Duration.ZERO, true, false, false, 1, Map.of(), false, 0),
                false,
                Selection.ALL,
                false,
                Set.of(),
                null,
                Duration.ofMinutes(1),
                "");
    }

    @AfterEach
    void endRun() {
        run.close();
    }

    private void open(String batchJob) {
        run = LeasedRun.open(request, new LeasedRun.Origin(new BatchJob("", batchJob, 0), ""), Notices.IGNORED);
    }

    private void record(Event event) {
        run.journal().append(event);
        run.journal().commit();
    }

    /** Adds a job, which has ended at once by the time that the master is seen to have taken it. */
    private AddedJobs addJobThatEnds(Cause cause, String host) throws IOException {
        AddedJobs watch = addUnseenJobThatEnds(cause, host);
        assertThat(watch.awaitTaken()).isEmpty();
        return watch;
    }

    private AddedJobs addUnseenJobThatEnds(Cause cause, String host) throws IOException {
        AddedJobs watch = Addition.of(
                        request.paths(),
                        new RunHandle(request.paths(), Map.of()),
                        NewLines.of(List.of(". in")),
                        false,
                        warning -> {})
                .watch();
        new JobFileWatcher(run, warning -> {}).look().forEach(job -> record(new Event.Listed(job)));
        Instant now = Instant.now();
        Attempt attempt =
                new Attempt(1, 1, 1, 1, host, Build.DEFAULT, 0, 0, List.of(), List.of(), false, now, List.of());
        record(new Event.Ended(now, attempt, Outcome.of(cause, ""), Event.Verdict.FINAL));
        return watch;
    }

    private void revokeAndEnd() {
        record(new Event.Revoked(1, 1, "the allocation ended"));
        record(new Event.Finished(Instant.now(), 75));
    }

    @ParameterizedTest
    @EnumSource(names = {"SUCCESS", "EXIT"})
    void aResultInABatchJobIsHeldBackUntilItCanNoLongerBeWithdrawn(Cause cause) throws IOException {
        open("77");
        AddedJobs watch = addJobThatEnds(cause, "here");
        revokeAndEnd();
        assertThat(watch.await(0)).isEmpty();
    }

    @Test
    void soIsOneFromAnotherHostHoweverLateItIsAskedFor() throws IOException {
        open("");
        AddedJobs watch = addJobThatEnds(Cause.SUCCESS, "there");
        revokeAndEnd();
        // As when an earlier job's log is printed to a slow reader.
        Threads.pause(Duration.ofMillis(2 * Stage.Ended.usualMillis(0)));
        assertThat(watch.await(0)).isEmpty();
    }

    @Test
    void aResultThatStandsComesWhileTheBatchJobGoesOn() throws IOException {
        open("77");
        AddedJobs watch = addUnseenJobThatEnds(Cause.SUCCESS, "here");
        // The doubt counts from when the result is first read.
        Instant before = Instant.now();
        assertThat(watch.awaitTaken()).isEmpty();
        AddedJobs.Result result = watch.await(0).orElseThrow();
        assertThat(Instant.now()).isAfter(before.plusMillis(Stage.Ended.usualMillis(0)));
        assertThat(result.log().file()).isEqualTo(folder + "/in.slog");
    }

    @Test
    void aLongAdditionIsTakenInSeveralLooksThoughTheFileChangesNoMore() throws IOException {
        open("");
        Files.writeString(folder.resolve("jobs"), ("#" + "x".repeat(999) + "\n").repeat(1500) + ". last\n");
        JobFileWatcher follower = new JobFileWatcher(run, warning -> {});
        assertThat(follower.look()).isEmpty();

        assertThat(follower.look()).extracting(Job::line).containsExactly(1501);
    }

    @Test
    void aMasterThatComesWhileTheJournalIsReadIsSeenToLive() {
        open("first");
        run.close();
        LeasedRun first = run;
        RunStatus view = new RunHandle(
                        request.paths(),
                        Map.of(),
                        event -> {
                            if (run == first) {
                                open("second");
                            }
                        },
                        warning -> {})
                .status();
        assertThat(view.phase()).isEqualTo(Phase.LIVE);
        assertThat(view.state().began().batchJob()).isEqualTo("second");
    }

    @Test
    void ofManyThatStartTogetherOneIsTheMaster() throws Exception {
        Callable<Boolean> contender = () -> {
            try {
                open("");
                return true;
            } catch (UserError refused) {
                assertThat(refused)
                        .hasMessageContaining(
                                "in use by process " + ProcessHandle.current().pid());
                return false;
            }
        };
        ExecutorService pool = Executors.newCachedThreadPool();
        List<Boolean> won = new ArrayList<>();
        for (Future<Boolean> result : pool.invokeAll(List.of(contender, contender, contender, contender))) {
            won.add(result.get());
        }
        pool.shutdown();
        assertThat(won).containsOnlyOnce(true);
        assertThat(request.paths().requiredFolder().latestMaster()).isEqualTo(1);
    }
}
