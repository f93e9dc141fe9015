package taskfarm.joblist;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.input.JobSyntax;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

class ListComparisonTest {
    private final RunState state = new RunState();
    private String top = "/tree";
    private String launch = "/tree";
    private String executable = "/bin/sh";
    private ListComparison.Changes changes;
    private List<String> warnings;
    private boolean hasGaps;

    /** Lists these lines, lets every job that is left succeed, and returns the serials that ran. */
    private List<Integer> run(String... lines) {
        List<Build> builds = List.of(Build.ofCommandLine(executable, executable));
        ListComparison listing = new ListComparison(
                state,
                new CommandTemplate(
                        launch,
                        top,
                        builds,
                        List.of(),
                        CommandTemplate.Mode.DIRECT,
                        false,
                        true,
                        CommandTemplate.Stderr.INHERIT,
                        "",
                        0,
                        false,
                        false,
                        0),
                hasGaps,
                (job, record) -> {});
        JobSyntax syntax = new JobSyntax(false, Needs.NONE, name -> true);
        for (int i = 0; i < lines.length; i++) {
            listing.accept(syntax.parse(lines[i], i + 1));
        }
        changes = listing.changes();
        listing.record(state::apply);
        warnings = listing.warnings("jobs");
        List<Integer> ran = new ArrayList<>();
        for (JobRecord record : state.inFileOrder()) {
            if (record.state() != State.SUCCEEDED) {
                int serial = record.job().serial();
                Attempt attempt = new Attempt(
                        state.lastAttemptId() + 1,
                        serial,
                        1,
                        1,
                        "h",
                        "default",
                        0,
                        0,
                        List.of(),
                        List.of(),
                        false,
                        Instant.EPOCH,
                        List.of());
                state.apply(
                        new Event.Ended(Instant.EPOCH, attempt, Outcome.of(Cause.SUCCESS, ""), Event.Verdict.FINAL));
                ran.add(serial);
            }
        }
        return ran;
    }

    private List<String> logs() {
        return state.inFileOrder().stream()
                .map(record -> record.job().logStem())
                .toList();
    }

    @Test
    void onlyNewAndChangedLinesRun() {
        assertThat(run("a x", "b x", "c x", "d x")).containsExactly(1, 2, 3, 4);
        assertThat(run("new x", "./c/ x mem=2G time=1h", "a x", "b x -- more")).containsExactly(5, 6);
        assertThat(changes).isEqualTo(new ListComparison.Changes(2, 0, 1, 1, 1));
        assertThat(state.inFileOrder())
                .extracting(record -> record.job().serial())
                .containsExactly(5, 3, 1, 6);
    }

    @Test
    void aSuccessDoesNotStandForOtherRanks() {
        run("a x ranks=2");
        assertThat(run("a x ranks=6", "a x ranks=2")).containsExactly(2);
        assertThat(state.find(2).job().needs().ranks()).isEqualTo(6);
        assertThat(run("a x ranks=2 cores=2", "a x ranks=8")).containsExactly(3);
    }

    @Test
    void aLostDroppedRecordLetsNoOverwrittenSuccessStand() {
        run("a x -- 1", "b x");
        Job first = state.find(1).job();
        run("a x -- 2", "b x");
        state.apply(new Event.Listed(first));
        hasGaps = true;
        assertThat(run("a x -- 1", "b x")).containsExactly(4);
        assertThat(run("a x -- 1", "b x")).isEmpty();
    }

    @Test
    void afterLostRecordsALineThatComesBackRunsAgain() {
        run("a x -- 1", "b x");
        run("b x");
        hasGaps = true;
        assertThat(run("a x -- 1", "b x")).containsExactly(3);
    }

    @Test
    void identicalLinesCountByOccurrence() {
        assertThat(run("a x", "a x")).containsExactly(1, 2);
        assertThat(run("a x", "b x", "a x", "a x")).containsExactly(3, 4);
        assertThat(run("a x")).isEmpty();
        assertThat(state.jobs()).isEqualTo(1);
    }

    @Test
    void theTreeMayMoveAndTheLaunchDirectoryChange() {
        executable = "/tree/bin/sim";
        run("a x", "/tree/b x", "/outside x");
        top = "/moved";
        launch = "/";
        executable = "/moved/bin/sim";
        assertThat(run("moved/a x", "/moved/b x", "outside x")).isEmpty();
        executable = "/moved/bin/other";
        assertThat(run("moved/a x")).containsExactly(4);
    }

    @Test
    void aLineThatComesBackKeepsItsSuccessUnlessItsOutputWasReplaced() {
        run("a x", "b x -- 1");
        assertThat(run("b x -- 2")).containsExactly(3);
        assertThat(run("a x", "b x -- 1")).containsExactly(4);
    }

    @Test
    void anOutputIsReplacedHoweverItsNameIsSpelled() {
        run("a x", "c /in");
        assertThat(run(". a/x", "d /in")).containsExactly(3, 4);
        assertThat(run("a x", "c /in")).containsExactly(5, 6);
    }

    @Test
    void identicalLinesCountByOccurrenceAfterLinesThatStayedPut() {
        run("a x", "b x", "gone x", "a x", "c x");
        run("a x", "b x", "a x", "c x");
        assertThat(run("a x", "b x", "c x", "a x", "gone x", "a x", "b x")).containsExactly(6, 7);
        assertThat(state.inFileOrder())
                .extracting(record -> record.job().serial())
                .containsExactly(1, 2, 5, 4, 3, 6, 7);
    }

    @Test
    void warnsOfSharedLogsWhetherOrNotALineIsNew() {
        run("a x", "a y", "b x");
        assertThat(warnings).isEmpty();
        run("a x", "a x.slog");
        assertThat(warnings).singleElement().asString().startsWith("jobs:2: `x.slog` is the log that line 1");
        for (int round = 0; round < 2; round++) {
            run("a y", "a x", "./a x");
            assertThat(warnings).singleElement().asString().startsWith("jobs:2: 2 jobs on repeated lines");
        }
    }

    @Test
    void warnsOfALogThatIsStillSharedAfterASettingChanged() {
        run(". x", ". x");
        run(". x", ". x cores=2", ". new");
        assertThat(logs()).containsExactly("x", "x", "new");
        assertThat(warnings).singleElement().asString().startsWith("jobs:1: 2 jobs on repeated lines");
    }

    @Test
    void jobsThatDifferGetLogsOfTheirOwn() {
        run(
                "a x.3",
                "a x -- 1",
                "./a/ x -- 2",
                "a x -- 1",
                "b x -- 2",
                ". b/x",
                "c /in",
                "d /in",
                "e x -- {seed}",
                "e x -- {seed}");
        assertThat(logs()).containsExactly("x.3", "x", "x.3.3", "x", "x", "b/x.6", "/in", "/in.8", "x", "x.10");
    }

    @Test
    void aJobKeepsItsLogWhenLinesMove() {
        run("a x -- 1", "a x -- 2");
        run("a x -- 3", "a x -- 2", "a x -- 1");
        assertThat(logs()).containsExactly("x.3", "x.2", "x");
    }

    @Test
    void aLineThatComesBackKeepsItsLogFromANewLineAboveIt() {
        run("a x -- 1", "b x");
        run("b x");
        assertThat(run("a x -- 2", "a x -- 1")).containsExactly(3);
        assertThat(logs()).containsExactly("x.3", "x");
    }

    @Test
    void seesThroughSymbolicLinks(@TempDir Path folder) throws IOException {
        Files.createSymbolicLink(folder.resolve("link"), Files.createDirectory(folder.resolve("real")));
        launch = folder.toString();
        run("real x -- 1", "link x -- 2");
        assertThat(logs()).containsExactly("x", "x.2");
    }
}
