package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.os.Shell;

/** Exit 0 is no success where the job's output or its work was lost. */
class LostWorkIT {
    private static final Path FAULTY_FS =
            Path.of("src/test/cluster/faulty-fs.c").toAbsolutePath();

    /** Keeps a core busy for two seconds of wall time, which is several times the tests' grace. */
    private static final String WORK =
            "end=$((${EPOCHREALTIME/[.,]} + 2000000)); while ((${EPOCHREALTIME/[.,]} < end)); do :; done; ";

    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void aLogWhoseErrorComesOnlyAtCloseFailsItsJob() {
        assumeTrue(Files.exists(Path.of("/usr/include/fuse3/fuse.h")), "libfuse3-dev is not installed");
        assumeTrue(Files.isWritable(Path.of("/dev/fuse")), "FUSE needs /dev/fuse");
        farm.write("real/big", "printf %10000s x");
        farm.write("real/small", "echo x");
        farm.write("real/copy", "printf %10000s x >&2");
        farm.write("jobs.txt", "mnt big\nmnt small\nmnt copy\n");

        Farm.Result result = withOwnMounts("gcc -I/usr/include/fuse3 " + Shell.quote(FAULTY_FS.toString()) + """
                 -lfuse3 -o faulty-fs && mkdir mnt && QUOTA=1 ./faulty-fs real mnt || exit
                trap 'umount -l mnt' EXIT
                scheduler jobs.txt /bin/bash --keep-going --stderr merge
                ran=$?
                scheduler jobs.txt /bin/bash --pack-logs --run-dir mnt/run -j 1 2>packed
                exit $ran
                """);

        assertThat(result.status()).as(result.err()).isEqualTo(1);
        assertThat(farm.column("state")).containsExactly("failed", "succeeded", "failed");
        assertThat(result.err()).contains("exit 0, but its log was not stored whole: Disk quota exceeded");
        assertThat(farm.read("packed"))
                .contains("1 failed", "could not be stored in the run folder: Disk quota exceeded");
    }

    @Test
    void aJobThatIgnoresAFullDiskFails() {
        farm.write("small", "echo x");
        farm.write("big", "printf %100000s x; exit 0");
        farm.write("later", "echo x; exit 0");
        farm.write("jobs.txt", "disk small\ndisk big\ndisk later\n");
        farm.script("job", "exec bash ../$1");

        Farm.Result result = withOwnMounts(
                "mkdir disk && mount -t tmpfs -o size=64k tmpfs disk && scheduler jobs.txt ./job -j 1 --keep-going");

        assertThat(farm.column("state")).as(result.err()).containsExactly("succeeded", "failed", "failed");
        assertThat(result.err()).contains("its log was not stored whole: No space left on device");
    }

    @Test
    void aLogOfWholeBlocksIsNoCauseForDoubt() {
        farm.write("jobs.txt", "printf %4096s x\ntrue\n");
        assertThat(farm.run("jobs.txt", "--commands").status()).isZero();
        assertThat(farm.read("jobs.txt.run/logs/1/1.slog")).hasSize(4096);
    }

    @Test
    void aLineThatEndsInTheBackgroundIsWaitedForAndJudged() {
        farm.script("model", "sleep 1; echo done >$1; exit ${2-0}");
        farm.write("jobs.txt", """
                ./model a &
                nohup ./model b 3 >log & # a note
                (exit 4) & (./model c) &
                for i in d e; do ./model $i & done
                false | true &
                sleep 1000 & echo 'a &'
                """);

        farm.run("jobs.txt", "--commands", "--keep-going", "--grace", "0.1s", "-j", "6");

        assertThat(farm.column("exit")).containsExactly("0", "3", "4", "0", "0", "0");
        for (String file : "a b c d e".split(" ", -1)) {
            assertThat(farm.read(file)).as(file).isEqualTo("done\n");
        }
    }

    @Test
    void aLineInTheBackgroundTimesOut() {
        farm.write("jobs.txt", "sleep 1000 &\n");
        assertThat(farm.run("jobs.txt", "--commands", "--timeout", "0.5s").status())
                .isEqualTo(124);
        assertThat(farm.column("state")).containsExactly("timeout");
    }

    @Test
    void busyLeftoversAreTheJobsWork() {
        farm.write("works", "(" + WORK + "echo done) &");
        farm.write("fails", "(" + WORK + "exit 3) &");
        farm.write("endless", "while :; do :; done &");
        farm.write("jobs.txt", ". works\n. fails\n. endless timeout=1s\n");

        Farm.Result result = farm.run("jobs.txt", "/bin/bash", "--keep-going", "--grace", "0.5s", "-j", "3");

        assertThat(farm.column("state")).as(result.err()).containsExactly("succeeded", "failed", "timeout");
        assertThat(farm.column("exit").get(1)).isEqualTo("3");
        assertThat(farm.read("works.slog")).isEqualTo("done\n");
        assertThat(result.err()).doesNotContain("warning");
    }

    @Test
    void quietLeftoversCauseNoTimeoutButAWarningThatStays() {
        farm.write("monitor", "sleep 1000 & until [[ $(</proc/$!/comm) == sleep ]]; do :; done");
        farm.write("jobs.txt", ". monitor timeout=3s\n");
        String warning = "1 job succeeded with a warning, line 1 (. monitor): killed what the job left running: sleep";

        Farm.Result result = farm.run("jobs.txt", "/bin/bash", "--grace", "4s");

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.err()).contains(warning);
        assertThat(farm.run("jobs.txt", "/bin/bash", "--resume").err()).contains(warning);
        assertThat(farm.run("status", "jobs.txt").out()).contains(warning);
        assertThat(farm.json("status", "jobs.txt", "--json")
                        .at("/warnings/0/first_line")
                        .asInt())
                .isEqualTo(1);
    }

    @Test
    void identicalLinesResumeSideBySide() {
        farm.write("jobs.txt", ". job\n".repeat(400));
        farm.write("job.slog", "earlier\n");
        assertThat(farm.run("jobs.txt", "/bin/false", "-j", "1", "-nostdout").status())
                .isEqualTo(1);

        Farm.Result result = farm.run("jobs.txt", "/bin/echo", "-j", "8", "--resume", "--quiet");

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.err()).contains("400 succeeded");
    }

    @Test
    void aJobThatTheTerminalStopsIsNamed() {
        farm.write("jobs.txt", "true\nread -r password </dev/tty\n");
        Farm.Running run =
                farm.startCommand(List.of("script", "-qfec", "scheduler jobs.txt --commands --quiet", "/dev/null"));
        Farm.until("it warns", () -> run.out().contains("warning: the job of line 2 is stopped"));
        assertThat(farm.run("cancel", "jobs.txt").status()).isZero();
    }

    private Farm.Result withOwnMounts(String script) {
        assumeTrue(farm.bash("unshare --mount true").status() == 0, "a mount of a test's own needs root");
        return farm.bash("unshare --mount bash -c " + Shell.quote(script));
    }
}
