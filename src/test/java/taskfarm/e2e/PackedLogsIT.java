package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;
import taskfarm.os.Shell;

/** {@code --pack-logs} and {@code map --here}: every reader of logs answers as it does for a file each. */
class PackedLogsIT {
    @RegisterExtension
    final Farm farm = new Farm();

    private List<Path> packs() throws IOException {
        try (Stream<Path> files = Files.list(farm.path("jobs.txt.run/logs/1"))) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"inherit", "file", "merge"})
    void readersAnswerAsForAFileEach(String stderr) throws IOException {
        farm.script(
                "job",
                "head -c $1 /dev/zero | tr '\\0' x; printf '\\nE=%s\\n\\0\\377' $1; echo oh $1 >&2; (($1 != 7))");
        farm.write("jobs.txt", ". 0\n. 7\n. 700000\n. 4096\n");
        String questions =
                "scheduler log jobs.txt | cksum; scheduler log jobs.txt --stderr; scheduler status jobs.txt | grep '|';"
                        + " scheduler results jobs.txt --format tsv --extract '^E=(.*)' --columns line,state,value,stderr";

        farm.run("jobs.txt", "./job", "-j", "3", "--keep-going", "--stderr", stderr, "--pack-logs");
        Result packed = farm.bash(questions);
        assertThat(farm.directory().toFile().list()).containsOnly("job", "jobs.txt", "jobs.txt.run");
        assertThat(packs()).hasSize(1);
        farm.run("jobs.txt", "./job", "-j", "3", "--keep-going", "--stderr", stderr);

        assertThat(packed.out()).contains("3\tsucceeded\t700000", "E=7");
        assertThat(packed).isEqualTo(farm.bash(questions));
    }

    @Test
    void hugeOutputNeedsNoMemory() {
        farm.write("jobs.txt", "yes 0123456789 | head -c 300000000\n");
        farm.environment.put("SCHEDULER_JAVA_OPTS", "-Xmx48m");

        assertThat(farm.run("jobs.txt", "--commands", "--pack-logs").status()).isZero();
        assertThat(farm.bash("scheduler log jobs.txt | cmp - <(yes 0123456789 | head -c 300000000)"))
                .isEqualTo(new Result(0, "", ""));
    }

    @Test
    void aRunningJobCanBeFollowedAndItsOutputOutlivesTheMaster() {
        farm.write("jobs.txt", "printf begun; until [ -e go ]; do sleep 0.05; done; printf ' more'; sleep 600\n");
        Running run = farm.start("jobs.txt", "--commands", "--pack-logs");
        Farm.until("the run has begun", () -> farm.exists("jobs.txt.run/logs/1"));
        Running follower = farm.start("log", "jobs.txt", "--follow");
        Farm.until("the first output is seen", () -> follower.out().equals("begun"));
        farm.write("go", "");
        Farm.until("the second is seen", () -> follower.out().equals("begun more"));

        run.signal("KILL");
        run.finish();

        assertThat(follower.finish().out()).isEqualTo("begun more");
        assertThat(farm.run("log", "jobs.txt").out()).isEqualTo("begun more");
    }

    @Test
    void aRetryStartsItsLogAfreshAndACheckpointContinuesIt() {
        farm.write(
                "jobs.txt",
                "echo a$SCHEDULER_ATTEMPT; ((SCHEDULER_ATTEMPT > 1))\n"
                        + "checkpoint=USR1 -- echo b$SCHEDULER_ATTEMPT; ((SCHEDULER_ATTEMPT > 2)) || exit 75\n");

        assertThat(farm.run("jobs.txt", "--commands", "--pack-logs", "--retries", "1")
                        .status())
                .isZero();
        farm.write("jobs.txt", farm.read("jobs.txt") + "echo c\n");
        assertThat(farm.run("jobs.txt", "--commands", "--resume").status()).isZero();

        assertThat(farm.run("log", "jobs.txt")).isEqualTo(new Result(0, "a2\nb1\nb2\nb3\nc\n", ""));
    }

    @Test
    void aFailedWriteStopsAndFailsTheAttempt() {
        farm.write("jobs.txt", "echo small\nyes\n");

        Result run = farm.bash("ulimit -f 1000; trap '' XFSZ; scheduler jobs.txt --commands --pack-logs -j 1");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains("its output could not be stored in the run folder: File too large");
        assertThat(farm.column("state")).containsExactly("succeeded", "failed");
        assertThat(farm.run("log", "jobs.txt", "--lines", "1").out()).isEqualTo("small\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"s/^two/tw0/", "s/job=2/job=9/"})
    void damageCostsOnlyTheLogThatItTouches(String damage) {
        farm.write("jobs.txt", ". one\n. two\n. three\n");
        farm.run("jobs.txt", "/bin/echo", "-j", "1", "--pack-logs");
        farm.bash("sed -i '" + damage + "' jobs.txt.run/logs/1/*.pack");

        Result log = farm.run("log", "jobs.txt");

        assertThat(log.out()).isEqualTo("one\nthree\n");
        assertThat(log.err()).contains("line 2", "damaged");
        assertThat(log.status()).isEqualTo(1);
        assertThat(farm.run("results", "jobs.txt", "--extract", ".+").err())
                .contains("no value for 1 job", "--redo --lines 2");
    }

    @Test
    void aPackThatIsRemovedDuringTheRunIsMadeAgain() {
        farm.write("jobs.txt", "echo one\nrm jobs.txt.run/logs/1/*.pack; sleep 0.2\necho three\n");

        assertThat(farm.run("jobs.txt", "--commands", "-j", "1", "--pack-logs").status())
                .isZero();

        assertThat(farm.run("log", "jobs.txt", "--lines", "3").out()).isEqualTo("three\n");
    }

    @Test
    void addWaitPrintsThePackedOutput() {
        farm.write("jobs.txt", "");
        Running pool = farm.start("jobs.txt", "/bin/echo", "--stay", "--pack-logs");
        farm.awaitFile("jobs.txt.run/journal-0001-0001.log");

        assertThat(farm.run("add", "jobs.txt", "--wait", ". a", ". a", ". b"))
                .isEqualTo(new Result(0, "a\na\nb\n", ""));
        farm.run("cancel", "jobs.txt");
        pool.finish();
    }

    @Test
    void mapHereMakesNoDirectoriesAndRunsOnlyWhatIsNew() {
        farm.script("job", "echo $1 >>ran; echo $(($1 * $1))");
        for (String values : List.of("1..2", "3..4")) {
            farm.run("map", "m", "./job", "--here", "--over", "n=" + values, "--", "{n}");
        }

        Result all = farm.run("map", "m", "./job", "--here", "--over", "n=4,1,5", "--format", "csv", "--", "{n}");

        assertThat(all.out().lines())
                .containsExactly("n,state,value", "4,succeeded,16", "1,succeeded,1", "5,succeeded,25");
        assertThat(farm.read("ran").lines()).containsExactlyInAnyOrder("1", "2", "3", "4", "5");
        assertThat(farm.path("m").toFile().list()).containsOnly("jobs.txt", "jobs.txt.run");
        assertThat(farm.run("map", "m", "./job", "--here", "--template", ".", "--over", "n=1", "--", "{n}")
                        .err())
                .contains("--here makes none");
    }

    @Test
    void aStoredRunWithPacksOpens() {
        farm.bash("cp -R "
                + Shell.quote(Path.of("src/test/resources/formats/pack-1")
                        .toAbsolutePath()
                        .toString()) + "/. .");

        assertThat(farm.run("log", "jobs.txt", "--run-dir", "run-folder").out())
                .isEqualTo("one\nfirst half\nsecond half\nkilled in the middle\n");
        assertThat(farm.run("log", "jobs.txt", "--run-dir", "run-folder", "--stderr")
                        .out())
                .isEqualTo("a complaint\n");
    }
}
