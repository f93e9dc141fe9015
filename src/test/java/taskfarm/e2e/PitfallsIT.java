package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ordinary slips and awkward places, none of which may cost a file or pass for a success. */
class PitfallsIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void theLaunchDirectoryMayHaveAnyNameInAnyLocale() {
        Farm.Result result = farm.bash("""
                mkdir $'\\xc3\\xa9\\xff' && cd $'\\xc3\\xa9\\xff' && echo '. x' >jobs && export LC_ALL=C &&
                scheduler jobs echo --quiet && scheduler report jobs && scheduler results jobs --extract . --format csv
                """);
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.out()).contains("succeeded").containsPattern(",x\\s*$");
    }

    @ParameterizedTest
    @CsvSource({
        "jobs.txt true -hostfile hosts, write --hostfile",
        "jobs.txt true -Verbose, unknown option `-Verbose`",
        "jobs.txt true --run-dir \"$UNSET\", --run-dir: the name is empty",
        "jobs.txt true -j 50%, -j: `50%` is not a whole number",
        "stauts jobs.txt, 'put a command first: check, status'"
    })
    void aSlipIsRefusedByName(String words, String message) {
        farm.write("jobs.txt", ". x\n");
        Farm.Result result = farm.bash("scheduler " + words);
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains(message);
        assertThat(farm.directory().toFile().list()).containsExactly("jobs.txt");
    }

    @Test
    void theLastOfARepeatedOptionCounts() {
        farm.write("jobs.txt", ". x\n");
        Farm.Result result = farm.run("jobs.txt", "true", "-j1", "-nostdout", "-j3", "-nostdout");
        assertThat(result.out()).contains(" 3  Finished normally", "> /dev/null");
    }

    @Test
    void noLogOverwritesTheJobFile() {
        farm.write("make.slog", ". other\n./ make\n");
        Farm.Result result = farm.run("make.slog", "true");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("make.slog:2: this job's log could overwrite");
        assertThat(farm.read("make.slog")).isEqualTo(". other\n./ make\n");
        assertThat(farm.directory().toFile().list()).containsExactly("make.slog");
    }

    @Test
    void sharedLogsDrawAWarningAndYieldNoValue() {
        farm.write("jobs.txt", ". x\n. y\n./ x\n. y.slog\n");
        assertThat(farm.run("jobs.txt", "echo").err())
                .contains("jobs.txt:1: 2 jobs on repeated lines", "jobs.txt:4: `y.slog` is the log that line 2");
        assertThat(values()).containsExactly("null", "y", "null", "y.slog");
    }

    @Test
    void aResumeWithoutLogsLeavesTheEarlierValues() {
        farm.write("jobs.txt", ". x\n");
        farm.run("jobs.txt", "echo");
        farm.write("jobs.txt", ". x\n. y\n");
        farm.write("y.slog", "stale\n");
        farm.run("jobs.txt", "echo", "--resume", "-nostdout");
        assertThat(values()).containsExactly("x", "null");
    }

    @Test
    void aBareCommandShowsItsUsage() {
        Farm.Result result = farm.run();
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("Usage: scheduler [-np N] JOBFILE EXECUTABLE", "  status ", "--help");
    }

    @Test
    void checkFindsWhatTheRunWouldTripOver() {
        farm.write("jobs.txt", ". a expect=out\n. b expect=./out\n. " + "n".repeat(300) + "\n");
        Farm.Result result = farm.run("check", "jobs.txt", "true", "--run-dir", "jobs.txt/run");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.out())
                .contains(
                        "jobs.txt is not a folder",
                        "jobs.txt:2: note: line 1 expects `./out` too",
                        "jobs.txt:3: the log",
                        "2 mistakes");
    }

    @Test
    void checkNotesThatNoJournalWouldBeKept() {
        farm.write("jobs.txt", ". x\n");
        farm.write("jobs.txt.run", "");
        assertThat(farm.run("check", "jobs.txt", "true").out().lines())
                .contains(farm.path("jobs.txt.run")
                        + ": note: the run folder is not a folder, so the run would keep no journal");
    }

    @Test
    void checkLooksForAnInterpreterOnPath() {
        farm.write("jobs.txt", ". x\n");
        Farm.Result result = farm.bash("""
                echo '#!/usr/bin/env bash' >good; echo '#!/usr/bin/env python9.9' >bad; chmod +x good bad
                scheduler check jobs.txt good && scheduler check jobs.txt bad
                """);
        assertThat(result.out()).contains("no mistakes found", "python9.9, which is not on PATH");
        assertThat(result.status()).isEqualTo(2);
    }

    @Test
    void ctrlCEndsAFarmWhoseWorkerIsStuckOpeningAFile() {
        farm.write("jobs.txt", ". pipe\n");
        farm.bash("mkfifo pipe");
        Farm.Running run = farm.start("jobs.txt", "cat", "--stdin");
        Farm.until("the job has started", () -> farm.read("jobs.txt.run/journal-0001-0001.log")
                .contains(" started"));
        Farm.until("the farm has ended", () -> {
            run.signal("INT");
            return !run.process().isAlive();
        });
        assertThat(run.finish().status()).isEqualTo(130);
    }

    @Test
    void aRunFolderThatIsAFileIsNamedAsSuch() {
        farm.write("jobs.txt", ". x\n");
        farm.write("jobs.txt.run", "mine");
        Farm.Result result = farm.run("jobs.txt", "true", "--resume");
        assertThat(result.status()).isEqualTo(70);
        assertThat(result.err()).contains("jobs.txt.run: the run folder is not a folder");
        assertThat(farm.read("jobs.txt.run")).isEqualTo("mine");
    }

    @Test
    void aLiveRunIsRespectedEvenWhereItsFolderIsReadOnly() {
        farm.script("wait", "echo >up; sleep 150");
        farm.write("jobs.txt", ".\n");
        Farm.Running first = farm.start("jobs.txt", "./wait");
        farm.awaitFile("up");
        Farm.Result second = farm.bash("chmod a-w jobs.txt.run; scheduler jobs.txt true");
        assertThat(second.status()).isEqualTo(2);
        assertThat(second.err()).contains("in use by process " + first.process().pid());
        first.signal("INT");
        assertThat(first.finish().err()).contains("another Ctrl-C kills them");
    }

    private List<String> values() {
        return farm.json("results", "jobs.txt", "--format", "json", "--extract", ".+").findValues("value").stream()
                .map(value -> value.asText())
                .toList();
    }
}
