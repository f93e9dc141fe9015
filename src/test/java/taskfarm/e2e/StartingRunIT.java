package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.e2e.Farm.Running;
import taskfarm.journal.ForeignLease;
import taskfarm.journal.RunFolder;

/** Which processes a command takes for a run that is starting. */
class StartingRunIT {
    /** A command that waits in vain takes at least this long. */
    private static final Duration LONGEST_START = Duration.ofSeconds(30);

    @RegisterExtension
    final Farm farm = new Farm();

    private RunFolder folder;

    @BeforeEach
    void listAJob() {
        farm.write("jobs.txt", ". x\n");
        folder = new RunFolder(farm.path("jobs.txt.run").toString());
    }

    private void assertAnswersWithoutWaiting(String... command) {
        long start = System.nanoTime();
        assertThat(farm.startCommand(List.of(command)).finish().out()).contains("nothing to cancel");
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(LONGEST_START);
    }

    @Test
    void notTheScriptThatCallsItNorItsSubshell() {
        farm.script("drive", "\"$@\"; \"$1\" cancel \"$2\" | while read -r line; do echo \"$line\"; done");
        assertAnswersWithoutWaiting("./drive", Farm.SCHEDULER, "jobs.txt", "true");
    }

    @Test
    void notAnotherProgramWithTheWordsOfARun() {
        farm.run("jobs.txt", "true");
        farm.write("scheduler", "followed\n");
        Running tail = farm.startCommand(List.of("tail", "-f", "scheduler", "jobs.txt"));
        Farm.until("tail runs", () -> tail.out().contains("followed"));

        assertAnswersWithoutWaiting(Farm.SCHEDULER, "cancel", "jobs.txt");
    }

    @Test
    void notALaunchThatWasKilled() {
        farm.run("jobs.txt", "true");
        farm.script("jdk/bin/java", "kill -KILL \"$(<pid)\"");
        String marker = "ls /dev/shm/.scheduler-$UID-*-$(<pid)";
        farm.bash("echo $$ >pid; JAVA_HOME=$PWD/jdk exec scheduler jobs.txt true");
        assertThat(farm.exists("pid")).isTrue();

        assertAnswersWithoutWaiting(Farm.SCHEDULER, "cancel", "jobs.txt");
        assertThat(farm.bash(marker).status()).isNotZero();
    }

    @Test
    void aRunThatWaitsOutALeaseIsStillCancelled() throws IOException {
        ForeignLease.silent(folder, LONGEST_START.plusSeconds(8));
        Running run = farm.start("jobs.txt", "true", "--resume", "--stay");

        assertThat(farm.run("cancel", "jobs.txt").out()).startsWith("cancelled");
        assertThat(run.finish().status()).isEqualTo(143);
    }

    @Test
    void notAPipedRunThatIsStillReadingItsList() {
        farm.run("jobs.txt", "true");
        farm.startCommand(
                List.of("bash", "-c", "{ yes '. a' | head -n 100000; echo >read; sleep 600; } | scheduler - true"));
        farm.awaitFile("read");

        assertAnswersWithoutWaiting(Farm.SCHEDULER, "cancel", "jobs.txt");
    }
}
