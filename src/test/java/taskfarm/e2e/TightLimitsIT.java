package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.os.Shell;

/** The farm outlives jobs that use up memory, open files or processes. */
class TightLimitsIT {
    /** Takes the bytes and a command, which it runs in a new control group below this one, of version 1 or 2. */
    private static final String IN_CGROUP = """
            own=$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
            if [[ $own ]]; then group=/sys/fs/cgroup/memory$own/farm$$ limit=memory.limit_in_bytes
            else group=/sys/fs/cgroup$(dirname "$(sed -n 's/^0:://p' /proc/self/cgroup)")/farm$$ limit=memory.max; fi
            mkdir "$group" || exit
            trap 'until rmdir "$group" 2>/dev/null || ((SECONDS > 200)); do sleep 0.1; done' EXIT
            echo "$1" >"$group/$limit" || exit
            for swap in "$group"/memory.{swappiness,swap.max}; do [[ ! -e $swap ]] || echo 0 >"$swap"; done
            (echo $BASHPID >"$group/cgroup.procs" && exec "${@:2}")
            """;

    /** Holds $1 MB for as long as the file {@code hold} is there. */
    private static final String HOLD = """
            exec perl -e 'vec($m, $ARGV[0] << 20, 8) = 1; open F, ">>held"; print F "x\\n"; close F;
                select undef, undef, undef, 0.05 while -e "hold"' "$1"
            """;

    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void theKernelTakesASmallJobBeforeTheFarm() {
        farm.script("job", HOLD);
        farm.write("hold", "");
        farm.write("jobs.txt", ". 30\n".repeat(16));

        Farm.Running run = inCgroup("400M", "scheduler jobs.txt ./job -j 16 --keep-going -nostdout");
        Farm.until(
                "a job is killed",
                () -> run.err().contains("the kernel killed it")
                        || !run.process().isAlive());
        farm.bash("rm hold");

        assertThat(run.finish().status()).as(run.err()).isEqualTo(1);
        assertThat(farm.column("state")).containsOnly("succeeded", "out-of-memory");
    }

    @Test
    void jobsThatKeepToTheirMemoryLeaveRoomForTheFarm() {
        farm.script(
                "job",
                "mkdir running || exit; (" + HOLD.replace("while -e \"hold\"", "for 1..10") + ") && rmdir running");
        farm.write("jobs.txt", ". 230 mem=250M\n. 230 mem=250M\n. 1 mem=500M\n");

        Farm.Result result =
                inCgroup("500M", "scheduler jobs.txt ./job -j 3 -nostdout").finish();

        assertThat(result.status()).as(result.err()).isZero();
    }

    @Test
    void aKillThatIsNotTheKernelsIsNoLackOfMemory() {
        farm.write("jobs.txt", "kill -KILL $$\n");
        inCgroup("500M", "scheduler jobs.txt --commands").finish();
        assertThat(farm.column("state")).containsExactly("failed");
    }

    @Test
    void fewOpenFilesMeanFewerJobsAtOnce() {
        farm.write("jobs.txt", "sleep 0.5\n".repeat(256));

        Farm.Result result = farm.bash("ulimit -n 512; scheduler jobs.txt --commands -j 256 --stderr file --quiet");

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.err()).contains("instead of 256, because the hard limit on open files (ulimit -Hn) is 512");
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM", "KILL"})
    void aJobThatUsesUpTheProcessesIsStillStopped(String signal) {
        assumeTrue(farm.bash("((EUID == 0))").status() == 0, "an account of a test's own needs root");
        // The limit counts all of a user's processes, so no other test may have this user.
        long user = 3_000_000 + ProcessHandle.current().pid();
        farm.script("job", """
                exec perl -e 'while (1) { $pid = fork; if (!defined $pid) { open F, ">full"; print F "x\\n"; close F;
                    select undef, undef, undef, 0.001 } elsif (!$pid) { sleep 200; exit } }'
                """);
        farm.write("jobs.txt", ". x\n");
        farm.bash("cp -a " + Shell.quote(Farm.HOME.toString()) + " dist; chmod go+x ..; chown -R " + user + " .");
        String line = "ulimit -u 120; exec dist/bin/scheduler jobs.txt ./job -j 1";
        farm.environment.put("SCHEDULER_JOB", "1"); // so that no start-up archive is built on the side
        Farm.Running run = farm.startCommand(
                List.of("setpriv", "--reuid=" + user, "--regid=" + user, "--clear-groups", "bash", "-c", line));
        Farm.until(
                "the limit is reached",
                () -> farm.exists("full") || !run.process().isAlive());

        run.signal(signal);

        assertThat(run.finish().status()).as(run.err()).isEqualTo(signal.equals("TERM") ? 143 : 137);
        Farm.until(
                "no process is left",
                () -> farm.bash("ps -o stat= -u " + user + " | grep -v Z").out().isEmpty());
    }

    private Farm.Running inCgroup(String bytes, String line) {
        farm.script("in-cgroup", IN_CGROUP);
        assumeTrue(farm.bash("./in-cgroup 100M true").status() == 0, "a control group of a test's own needs root");
        return farm.startCommand(List.of("./in-cgroup", bytes, "bash", "-c", "exec " + line));
    }
}
