package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static taskfarm.cluster.Witness.HOLD;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;
import taskfarm.os.Shell;

/** A master that is silent, but not dead: its batch job is suspended or queued, or its file system is slow. */
class SuspendedRunIT extends OnCluster {
    private static final String SUBMIT = "scheduler submit jobs.txt ./job --nodes 1 --walltime 10m ";

    private void awaitPhase(String phase) {
        Farm.until(
                "the run is " + phase,
                () -> statusFrom("head").get("phase").asText().equals(phase));
    }

    /** Each host then sees the folder {@code real} as {@code mnt}, through caches of its own. */
    private void mountFaulty(String faults, String... hosts) {
        assumeTrue(Files.exists(Path.of("/usr/include/fuse3/fuse.h")), "libfuse3-dev is not installed");
        assumeTrue(Files.isWritable(Path.of("/dev/fuse")), "FUSE needs /dev/fuse");
        damage();
        String source = Shell.quote(
                Path.of("src/test/cluster/faulty-fs.c").toAbsolutePath().toString());
        exited(0, farm.bash("mkdir -p mnt real && gcc -I/usr/include/fuse3 " + source + " -lfuse3 -o faulty-fs"));
        for (String host : hosts) {
            ask(host, faults + " ./faulty-fs real mnt");
        }
    }

    @Test
    void waitingOutlastsASuspensionAndNobodyTakesOver() throws IOException {
        jobs.write(2, "", HOLD);
        Running waiting = start("head", SUBMIT + "--host-timeout 2s --wait");
        jobs.awaitStarts(2);
        String id = statusFrom("head").get("batch_job").asText();

        ask("head", "scontrol suspend " + id);
        awaitPhase("suspended");
        assertThat(exited(2, run("head", RUN + " --resume")).err()).contains("which is suspended");
        // A dead master's allocation would be given back within this time.
        await().during(Duration.ofSeconds(15))
                .atMost(Farm.PATIENCE)
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> waiting.process().isAlive());
        ask("head", "scontrol resume " + id);
        jobs.release();

        assertThat(exited(0, waiting.finish()).err()).contains("Suspended on n").doesNotContain("died");
        assertThat(jobs.starts()).hasSize(2);
    }

    @Test
    void aSuspendedRunThatIsCancelledStopsWhenItWakes() {
        jobs.write(1, "", HOLD);
        Batch batch = sbatch("-N1", RUN);
        jobs.awaitStarts(1);
        ask("head", "scontrol suspend " + batch.id());
        awaitPhase("suspended");

        assertThat(ask("head", "scheduler cancel jobs.txt")).endsWith("will stop when it is resumed");
        ask("head", "scontrol resume " + batch.id());

        exited(143, batch.finish());
        assertThat(jobs.ends()).isEmpty();
    }

    @Test
    void aQueuedPoolOfCommandsTakesCommands() {
        farm.write("jobs.txt", "");
        ask("head", "scheduler submit jobs.txt --commands --stay --nodes 1 --walltime 5m --batch-option=--hold");

        assertThat(ask("head", "scheduler add jobs.txt 'hostname;date'")).contains("added 1 job");
        assertThat(ask("head", "scheduler cancel jobs.txt")).startsWith("cancelled batch job");
    }

    @Test
    void aMasterWhoseSyncsTakeFiveSecondsIsLive() {
        mountFaulty("FSYNC_MS=5000", "n1");
        farm.write("real/jobs.txt", "");
        Running pool = start("n1", "cd mnt; scheduler jobs.txt --commands --stay");
        farm.awaitFile("real/jobs.txt.run/journal-0001-0001.log");

        assertThat(ask("head", "cd real; scheduler status jobs.txt")).startsWith("Running");
        ask("head", "cd real; scheduler add jobs.txt 'sleep 6'");
        assertThat(ask("head", "cd real; scheduler cancel jobs.txt")).startsWith("cancelled");
        exited(143, pool.finish());
    }

    @Test
    void aResumeBehindAStaleCacheRepeatsNoSuccess() {
        mountFaulty("CACHE_S=12", "n2");
        farm.write("real/jobs.txt", "echo >>../runs; until [[ -e ../go ]]; do sleep 0.1; done\n");
        Running first = start("n1", "cd real; scheduler jobs.txt --commands");
        farm.awaitFile("runs");
        ask("n2", "cd mnt; scheduler status jobs.txt");
        jobs.release();
        exited(0, first.finish());

        Result resumed = exited(0, run("n2", "cd mnt; scheduler jobs.txt --commands --resume"));

        assertThat(resumed.err()).contains("1 already succeeded");
        assertThat(farm.read("runs")).isEqualTo("\n");
    }
}
