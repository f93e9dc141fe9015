package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A worker may take the master's step, which can stall; one that has a job to watch must not. */
class StalledMasterIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void aTimeoutIsEnforcedWhileNobodyReadsTheMastersOutput() {
        farm.write("jobs.txt", ". x timeout=3s\n");
        farm.script("job", "echo $$ >pid.part; mv pid.part pid; exec sleep 600");
        Farm.Running run = farm.startCommand(List.of("bash", "-c", """
                mkfifo full && exec 3<>full
                dd if=/dev/zero of=full bs=4096 oflag=nonblock 2>/dev/null
                exec "$0" -j 1 jobs.txt ./job >&3
                """, Farm.SCHEDULER));

        farm.awaitFile("pid");
        farm.awaitGone("pid");

        assertThat(run.process().isAlive()).as("the master is still held up").isTrue();
        farm.bash("head -c 4096 full");
        assertThat(run.finish().status()).isEqualTo(124);
    }
}
