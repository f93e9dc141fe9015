package taskfarm.workflow.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.job.Recipe;
import taskfarm.job.Threads;
import taskfarm.schedule.Policy;
import taskfarm.schedule.RecentResults;

/** What those who watch a run make of a real run folder, whose master's part the test plays. */
class OnlookersTest {
    @TempDir
    Path folder;

    private RunRequest request;
    private OpenRun run;

    @BeforeEach
    void makePool() throws IOException {
        Files.createFile(
                folder.resolve("jobs"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        String top = folder.toString();
        List<Build> builds = List.of(Build.ofCommandLine("/bin/sh", "/bin/sh"));
        request = new RunRequest(
                RunPlace.of(top, "jobs", null),
                new Recipe(top, top, builds, List.of(), Recipe.Mode.DIRECT, false, true, Recipe.Stderr.NONE, "", 0),
                Needs.NONE,
                new Policy(Policy.OnFailure.KEEP_GOING, 0, 0, Duration.ZERO, true, false, false, 1),
                false,
                Set.of(),
                null,
                Duration.ofMinutes(1));
    }

    @AfterEach
    void endRun() {
        run.close();
    }

    private void open(String batchJob) {
        run = OpenRun.open(request, new OpenRun.Origin("here", batchJob, "", claim -> {}), note -> {});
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
        AddedJobs watch = Addition.of(request.place(), NewLines.of(List.of(". in")), false, warning -> {})
                .watch();
        new Follower(run, warning -> {}).look().forEach(job -> record(new Event.Listed(job)));
        Instant now = Instant.now();
        Attempt attempt = new Attempt(1, 1, 1, 1, host, Build.DEFAULT, 0, 0, List.of(), List.of(), false, now);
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
        Threads.pause(Duration.ofMillis(2 * RecentResults.doubtMillis(0)));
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
        assertThat(Instant.now()).isAfter(before.plusMillis(RecentResults.doubtMillis(0)));
        assertThat(result.log()).isEqualTo(folder + "/./in.slog");
    }

    @Test
    void aLongAdditionIsTakenInSeveralLooksThoughTheFileChangesNoMore() throws IOException {
        open("");
        Files.writeString(folder.resolve("jobs"), ("#" + "x".repeat(999) + "\n").repeat(1500) + ". last\n");
        Follower follower = new Follower(run, warning -> {});
        assertThat(follower.look()).isEmpty();
        assertThat(follower.isBehind()).isTrue();
        assertThat(follower.look()).extracting(Job::line).containsExactly(1501);
        assertThat(follower.isBehind()).isFalse();
    }

    @Test
    void aMasterThatComesWhileTheJournalIsReadIsSeenToLive() {
        open("first");
        run.close();
        OpenRun first = run;
        RunView view = RunView.open(
                request.place(),
                event -> {
                    if (run == first) {
                        open("second");
                    }
                },
                warning -> {});
        assertThat(view.live()).isTrue();
        assertThat(view.state().began().batchJob()).isEqualTo("second");
    }
}
