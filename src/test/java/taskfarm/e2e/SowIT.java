package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.batch.ExternalCommand.Result;
import taskfarm.cluster.TestCluster;

/** {@code sow} and {@code reap}, from the desk n4 through a real sshd to the login node of a real SLURM. */
class SowIT {
    private static final String THERE = "far [away] $x/tree/";
    private static final String SOW = "scheduler sow one jobs.txt ./job --remote \"head:$FAR\" --nodes 1 --walltime 5m"
            + " --setup \"export JAVA_HOME=$JAVA_HOME XDG_CACHE_HOME=none\" ";

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    private static boolean sshdIsUp;

    @RegisterExtension
    final Farm farm = new Farm();

    @BeforeEach
    void startSshd() {
        TestCluster.requireInstalled("/usr/bin/rsync");
        if (!sshdIsUp) {
            cluster.startSshd("head");
            sshdIsUp = true;
        }
    }

    private Result atDesk(String line) {
        String prepare = "export PATH=$0/bin:$PATH XDG_CACHE_HOME=$0/../test-cache JAVA_HOME=$1 LC_ALL=C; FAR=$2; ";
        List<String> words = List.of(
                "bash",
                "-c",
                prepare + line,
                Farm.HOME.toString(),
                System.getProperty("java.home"),
                farm.path(THERE).toString());
        return cluster.command("n4", words).in(farm.path("desk").toString()).run();
    }

    private Result succeeds(String line) {
        Result result = atDesk(line);
        assertThat(result.status()).as(result.stdout() + result.stderr()).isZero();
        return result;
    }

    @Test
    void reapsFinishedJobsWhileOthersRunAndKeepsWhatWasChangedHere() throws IOException {
        farm.write("desk/jobs.txt", "'#a 1' in\nbad1 in\nbad2 in\nslow in\n");
        for (String directory : List.of("#a 1", "bad1", "bad2", "slow")) {
            farm.write("desk/" + directory + "/in", "input\n");
        }
        farm.write("desk/big.dat", "stays");
        farm.write("desk/old.txt.run/journal-0001-0001.log", "stays");
        farm.write("private/key", "stays there");
        farm.write("desk/slow/hold", "");
        farm.script("desk/job", """
                echo result >out; echo theirs >notes; echo hello >$'\\303\\251'
                ln -s out near; ln -s ../../../private far; ln -s ../../../private/key key
                while [[ -e hold ]]; do sleep 0.1; done
                [[ $PWD != */bad? ]] || { echo "trouble in ${PWD##*/}" >&2; exit 3; }""");

        succeeds(SOW + "--exclude '*.dat' --keep-going");
        farm.write("desk/#a 1/notes", "mine\n");
        Farm.until(
                "three jobs have ended",
                () -> farm.read(THERE + "jobs.txt.run/submission-0001.out").split("_seconds_", -1).length == 4);
        farm.write(THERE + "jobs.txt.run/master-0001.secret", "secret");
        Result early = succeeds("cd slow && scheduler reap");

        assertThat(early.stdout()).contains("one on head:", "1 running", "trouble in bad1", "trouble in bad2");
        assertThat(early.stderr()).contains("#a 1/notes was changed here", "#a 1/far is a link");
        assertThat(farm.read("desk/#a 1/near")).isEqualTo("result\n");
        assertThat(farm.read("desk/#a 1/notes")).isEqualTo("mine\n");
        assertThat(succeeds("cat '#a 1'/$'\\303\\251'; ls slow bad1").stdout())
                .startsWith("hello")
                .endsWith("slow:\nhold\nin\n")
                .doesNotContain("far", "key");
        assertThat(farm.path(THERE).toFile().list()).doesNotContain("big.dat", "old.txt.run");
        assertThat(succeeds("find . -name '*.secret' -o -name '*.claim'; find \"$FAR\" -name cds")
                        .stdout())
                .isEmpty();
        assertThat(atDesk("scheduler cancel jobs.txt").stderr()).contains("copy of a remote run");
        assertThat(atDesk(SOW).stderr()).contains("still queued or running there");

        Files.delete(farm.path(THERE + "slow/hold"));
        farm.awaitFile(THERE + "jobs.txt.run/submission-0001.end.json");
        Files.delete(farm.path("desk/#a 1/notes"));
        succeeds("scheduler reap one");

        assertThat(farm.read("desk/slow/out")).isEqualTo("result\n");
        assertThat(farm.read("desk/#a 1/notes")).isEqualTo("theirs\n");
        assertThat(succeeds("scheduler reap").stdout()).contains("No new files");
        assertThat(succeeds("scheduler results jobs.txt --failed").stdout()).contains("bad1", "bad2");
    }

    @Test
    void sowingAgainSendsChangedInputsAndLeavesOutputsAndALocalRunAlone() {
        farm.write("desk/jobs.txt", "a in\n");
        farm.write("desk/a/in", "one\n");
        farm.script("desk/job", "cat in; [[ -e out ]] || echo computed >out");
        succeeds("scheduler jobs.txt /bin/true");

        Result first = succeeds(SOW + "--wait");
        farm.write("desk/a/in", "two\n");
        farm.write("desk/a/out", "scribbled\n");
        Result second = succeeds(SOW + "--wait");

        assertThat(first.stderr()).contains("give --run-dir jobs.txt.run-one");
        assertThat(second.stderr()).contains("copied 1 file", "a/out is not copied");
        assertThat(farm.read(THERE + "a/out")).isEqualTo("computed\n");
        assertThat(farm.read("desk/a/out")).isEqualTo("scribbled\n");
        assertThat(farm.read("desk/a/in.slog")).isEqualTo("two\n");
        assertThat(succeeds("scheduler status jobs.txt --json").stdout()).contains("\"master_host\":\"n4\"");
    }

    @Test
    void aDroppedConnectionLeavesNoHalfFileAndTheNextReapFinishes() throws IOException {
        farm.write("desk/jobs.txt", "a in\nb in\n");
        farm.write("desk/a/in", "");
        farm.write("desk/b/in", "");
        farm.script("desk/job", "head -c 2000000 /dev/urandom >out");
        farm.script(
                "flaky/ssh",
                "PATH=${PATH#*:}; [[ $* == *rsync* ]] || exec ssh \"$@\"\n"
                        + "exec ssh \"$@\" > >(dd bs=1 count=20000 status=none)");
        succeeds(SOW);
        farm.awaitFile(THERE + "jobs.txt.run/submission-0001.end.json");
        Path elsewhere = Files.createDirectory(farm.path("elsewhere"));
        succeeds("rm -r b && ln -s ../elsewhere b");

        Result dropped = atDesk("PATH=$PWD/../flaky:$PATH scheduler reap");

        assertThat(dropped.status()).as(dropped.stderr()).isEqualTo(70);
        assertThat(dropped.stderr()).contains("can't copy");
        assertThat(farm.exists("desk/a/out")).isFalse();
        assertThat(succeeds("scheduler reap").stderr()).contains("b/out is not fetched");
        assertThat(farm.path("desk/a/out")).hasSameBinaryContentAs(farm.path(THERE + "a/out"));
        assertThat(elsewhere).isEmptyDirectory();
    }

    @Test
    void ctrlCDuringWaitCancelsTheRunThere() {
        farm.write("desk/jobs.txt", ". a\n");

        Result result = atDesk(
                "env --default-signal=INT " + SOW.replace("./job", "true") + "--batch-option=--hold --wait 2>../err &"
                        + " until grep -qs Queued ../err; do kill -0 $! || exit; sleep 0.1; done; kill -INT $!; wait $!");

        assertThat(result.status()).as(farm.read("err")).isEqualTo(130);
        assertThat(cluster.on("head", "squeue", "-h", "-t", "PENDING").stdout()).isEmpty();
    }

    @Test
    void mistakesAreRefusedBeforeAnythingIsCopied() {
        farm.write("desk/jobs.txt", ". a\n");
        farm.write("outside.txt", ". a\n");

        assertThat(atDesk(SOW + "--exclude '*.txt'").stderr()).contains("jobs.txt: it is excluded");
        assertThat(atDesk(SOW.replace("jobs.txt", "../outside.txt")).stderr()).contains("must be inside");
        assertThat(atDesk(SOW.replace("one", "../one")).stderr()).contains("can't be a run's name");
        assertThat(atDesk("scheduler sow one jobs.txt ./job --remote=head").stderr())
                .contains("write [USER@]HOST:DIR");
        assertThat(atDesk("scheduler reap").stderr()).contains("nothing was sown");
        assertThat(succeeds(SOW + "--dry-run").stdout()).contains("  jobs.txt\n", "submit jobs.txt ./job --nodes=1");
        assertThat(farm.directory().toFile().list()).containsExactlyInAnyOrder("desk", "outside.txt");
        assertThat(farm.path("desk").toFile().list()).containsExactly("jobs.txt");
    }

    @Test
    void reapBringsThePackedLogsOfSeveralAllocationsHome() {
        farm.write("desk/jobs.txt", ". one\n. two\n");
        farm.script("desk/job", "echo $1");

        succeeds(SOW + "--pack-logs --allocations 2 --wait");

        assertThat(succeeds("scheduler log jobs.txt").stdout()).isEqualTo("one\ntwo\n");
    }
}
