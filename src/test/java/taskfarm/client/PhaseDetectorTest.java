package taskfarm.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.batch.BatchState;
import taskfarm.job.BatchJob;
import taskfarm.journal.ForeignLease;
import taskfarm.journal.RunFolder;
import taskfarm.os.ProcessIdentity;

/** A master on another host, with a script in place of SLURM. {@code SuspendedRunIT} has the real one. */
class PhaseDetectorTest {
    private static final Duration TERM = Duration.ofHours(1);
    private static final BatchJob JOB = new BatchJob("slurm", "99", 1);

    @TempDir
    Path path;

    private RunFolder folder;
    private PhaseDetector detector;

    @BeforeEach
    void standIn() throws IOException {
        folder = new RunFolder(path + "/run");
        Path scontrol = Files.writeString(path.resolve("scontrol"), "#!/bin/sh\n/bin/cat " + path + "/answer\n");
        assertThat(scontrol.toFile().setExecutable(true)).isTrue();
        detector = new PhaseDetector(folder, Map.of("PATH", path.toString()));
    }

    private Phase phaseWhile(String state, int restarts) throws IOException {
        Files.writeString(
                path.resolve("answer"),
                "JobId=99\n   JobState=" + state + " Reason=None\n   Requeue=1 Restarts=" + restarts
                        + " BatchFlag=1\n");
        detector.batch().forget("99");
        return detector.ofMaster();
    }

    @Test
    void theBatchSystemExplainsASilenceThatHasOutlastedTheLease() throws IOException {
        ForeignLease.write(
                folder, ForeignLease.ELSEWHERE, JOB, TERM, Instant.now().minus(TERM));

        assertThat(phaseWhile("RUNNING", 0)).isEqualTo(Phase.DEAD);
        assertThat(detector.outlivesItsMaster("99")).isTrue();
        assertThat(phaseWhile("COMPLETING", 0)).isEqualTo(Phase.DEAD);
        assertThat(detector.outlivesItsMaster("99")).isFalse();
        assertThat(detector.outlivesItsMaster("99;another")).isFalse();
        assertThat(phaseWhile("PENDING", 1)).isEqualTo(Phase.QUEUED);
        assertThat(phaseWhile("RUNNING", 1)).isEqualTo(Phase.STARTING);
        assertThat(detector.outlivesItsMaster("99")).isFalse();
        assertThat(detector.requireNoMaster()).isZero();

        assertThat(phaseWhile("SUSPENDED", 0)).isEqualTo(Phase.SUSPENDED);
        assertThat(detector.outlivesItsMaster("99")).isFalse();
        assertThatThrownBy(detector::requireNoMaster).hasMessageContaining("(batch job 99), which is suspended");

        assertThat(phaseWhile("RUNNING", 0)).as("just resumed").isEqualTo(Phase.LIVE);
        assertThat(detector.requireNoMaster()).as("left of its lease").isPositive();
        assertThat(phaseWhile("CANCELLED", 0)).isEqualTo(Phase.DEAD);
    }

    @Test
    void eachBatchJobGetsAFreshAnswerInItsTurn() throws IOException {
        phaseWhile("RUNNING", 0);
        BatchStates batch = detector.batch();
        batch.state("slurm", "50");
        batch.state("slurm", "51");
        phaseWhile("SUSPENDED", 0);

        await().until(() -> {
            batch.state("slurm", "50");
            return batch.state("slurm", "51") instanceof BatchState.Suspended;
        });
    }

    @Test
    void aDeadProcessOfThisHostNeedsNoWait() throws IOException {
        ProcessIdentity me = ProcessIdentity.current();
        ForeignLease.write(
                folder, new ProcessIdentity(me.pidSpace(), me.pid(), "an earlier start"), JOB, TERM, Instant.now());

        assertThat(detector.requireNoMaster()).isZero();
        assertThat(detector.crash().here()).isTrue();
    }

    @Test
    void aMasterElsewhereLivesWhileItRenewsWhateverItsClockSays() throws IOException {
        Callable<Void> renewal = () -> {
            ForeignLease.write(
                    folder,
                    ForeignLease.ELSEWHERE,
                    JOB,
                    Duration.ofSeconds(1),
                    Instant.now().minusSeconds(86_400));
            return null;
        };
        ScheduledExecutorService master = Executors.newSingleThreadScheduledExecutor();
        ForeignLease.write(folder, ForeignLease.ELSEWHERE, JOB, Duration.ofSeconds(1), Instant.EPOCH);
        master.scheduleAtFixedRate(() -> master.submit(renewal), 0, 50, TimeUnit.MILLISECONDS);
        try {
            assertThatThrownBy(detector::requireNoMaster).hasMessageContaining("process 4711 on n7 (batch job 99)");
        } finally {
            master.shutdown();
            await().until(master::isTerminated);
        }
    }
}
