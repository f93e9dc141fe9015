package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.e2e.Farm.Running;
import taskfarm.journal.ForeignClaim;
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
    void notAMasterThatHasReleasedItsClaim() throws IOException {
        farm.script("slow/scheduler", "echo >launched; read -r -t 100 <>pipe");
        farm.bash("mkfifo pipe");
        Running exiting = farm.startCommand(List.of("slow/scheduler", "jobs.txt", "true"));
        farm.awaitFile("launched");
        ForeignClaim.released(folder, exiting.process().pid());

        assertAnswersWithoutWaiting(Farm.SCHEDULER, "cancel", "jobs.txt");
        exiting.process().destroy();
    }

    @Test
    void aRunThatWaitsOutALeaseIsStillCancelled() throws IOException {
        ForeignClaim.silent(folder, LONGEST_START.plusSeconds(8));
        Running run = farm.start("jobs.txt", "true", "--resume", "--stay");

        assertThat(farm.run("cancel", "jobs.txt").out()).startsWith("cancelled");
        assertThat(run.finish().status()).isEqualTo(143);
    }
}
