package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Ranges;
import taskfarm.os.Raw;
import taskfarm.schedule.RunResult;

class ClosingSummaryTest {
    private final FakeRun run = new FakeRun();

    private List<String> summary(String earlyReason) {
        return ClosingSummary.lines(run.state, new RunResult(0, earlyReason.isEmpty(), earlyReason), run.now);
    }

    @Test
    void aCleanRunTakesThreeLines() {
        run.begin().join("n1", 2).jobs(2);
        Attempt first = run.start(1, 1);
        Attempt second = run.start(2, 2);
        run.seconds(6).succeed(second).seconds(4).succeed(first).finish(0);

        assertThat(summary(""))
                .containsExactly(
                        "2 jobs: 2 succeeded",
                        "Job time 16s, elapsed 10s, speed-up 1.6",
                        "Longest time 10s (line 1), largest memory 2M (line 2)");
    }

    @Test
    void groupsFailuresAndSaysHowToGoOn() {
        run.begin().join("n1", 1).jobs(4);
        String stderr = "\033]0;title\007\033[1;31mdiverged\033[0m\n10%\r99%\r\n\n";
        run.end(run.start(1, 1), Cause.EXIT, 3, "exit status 3", stderr, "step 7\u00c2\u009b2J\n");
        run.fail(run.start(2, 1), "exit status 3").emit(new Event.Refused(3, "no host has a GPU"));
        run.emit(new Event.Noted(run.now, "n2 never came"));

        assertThat(summary("2 jobs failed"))
                .containsSubsequence(
                        "2 jobs failed: exit status 3",
                        "  such as line 1 (d1 job.sh) on n1",
                        "    stderr| diverged",
                        "    stderr| 99%",
                        "    stdout| step 7 2J",
                        "1 job did not start: no host has a GPU",
                        "Note: n2 never came",
                        "The run ended early: 2 jobs failed",
                        "4 jobs: 2 failed, 1 not-started, 1 pending",
                        "To run the 4 jobs left: " + FakeRun.RESUME)
                .allMatch(Printable::isPlain);
    }

    @Test
    void failuresAreGroupedByTheirMessageWhateverItsNumbersAndPaths() {
        List<String> stderr = List.of(
                "no licence for host 10.0.0.1 after 31 s\nExecution halted\n",
                        "no licence for host 10.0.0.2 after 5 s\nExecution halted\n",
                "Error: cannot open '/data/a/x.in'\nExecution halted\n",
                        "Error: cannot open 'liver.dat'\nExecution halted\n",
                "step 7\nError in d5: diverged at T=300.5\nExecution halted\n",
                        "Error in d6: diverged at T=1e3\nExecution halted\n");
        run.begin().jobs(6);
        for (int serial = 1; serial <= 6; serial++) {
            run.end(run.start(serial, 1), Cause.EXIT, 1, "exit 1", stderr.get(serial - 1), "");
        }

        assertThat(run.state.linesOf(run.state.failures()))
                .map(Ranges::toString)
                .containsExactly("1-2", "3-4", "5-6");
    }

    @Test
    void missingFilesAreNamedAndGroupedByTheirKind() {
        run.begin().jobs(3);
        int serial = 0;
        for (String file : List.of("liver.bam", "kidney.bam", "liver.chk")) {
            run.end(run.start(++serial, 1), Cause.MISSING_OUTPUT, 0, "a file is missing: `" + file + "`", "", "");
        }

        assertThat(summary(""))
                .contains(
                        "2 jobs failed: a file is missing: `liver.bam` or the like",
                        "1 job failed: a file is missing: `liver.chk`");
    }

    @Test
    void theCommandRepeatsTheJobWhateverItsNames(@TempDir Path folder) throws IOException, InterruptedException {
        String argument = "it's \033[2J $HOME\n\u00e9";
        Files.writeString(folder.resolve("job.sh"), "printf %s \"$1\"");
        run.folder = folder.toString();
        run.begin().job(".", "job.sh", argument).fail(run.start(1, 1), "exit status 3");
        String line = summary("").get(2);
        assertThat(line).startsWith("  to repeat it: ").matches(Printable::isPlain);

        Process pasted = new ProcessBuilder("bash", "-c", line.substring(line.indexOf('('))).start();

        assertThat(Raw.of(pasted.getInputStream().readAllBytes())).isEqualTo(argument);
        assertThat(pasted.waitFor()).isZero();
    }

    @Test
    void staysShortWhenEveryJobFailsInItsOwnWay() {
        run.begin().jobs(500);
        for (int serial = 1; serial <= 500; serial++) {
            run.end(run.start(serial, 1), Cause.EXIT, 1, "reason " + serial, "x\n".repeat(99), "");
        }
        assertThat(summary("")).hasSizeLessThan(50).anyMatch(line -> line.contains("more jobs for other reasons"));
    }

    @Test
    void namesABadHostAndCountsOnlyThisRunsTime() {
        run.begin().join("n1", 1).jobs(81);
        Attempt early = run.start(81, 1);
        run.seconds(100).succeed(early).begin().join("n1", 1).join("n2", 1);
        for (int serial = 1; serial <= 80; serial += 2) {
            Attempt good = run.start(serial, 1);
            run.fail(run.start(serial + 1, 2, "n2", Build.DEFAULT, 0), "exit status 3");
            run.seconds(1).succeed(good);
        }
        assertThat(summary(""))
                .contains(
                        "Bad host n2: jobs kept failing there and succeeding elsewhere; 0 of its 40 attempts succeeded",
                        "81 jobs: 41 succeeded, 40 failed (1 had succeeded before this run)",
                        "Job time 40s, elapsed 40s, speed-up 1.0");
    }
}
