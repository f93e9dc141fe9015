package taskfarm.workflow.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import taskfarm.batch.NodeKind;
import taskfarm.input.Settings;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.os.Notices;
import taskfarm.state.RunState;
import taskfarm.workflow.submit.Sizing.Size;

class SizingTest {
    private static final NodeKind NODE = new NodeKind(100, 32, 64L << 30, 0, Duration.ofHours(24));

    private final List<String> notes = new ArrayList<>();
    private final List<Job> jobs = new ArrayList<>();

    private void add(int count, String... settings) {
        Settings needs = new Settings(Needs.NONE);
        for (String setting : settings) {
            needs.set(setting.split("=")[0], setting.split("=")[1]);
        }
        for (int i = 0; i < count; i++) {
            int serial = jobs.size() + 1;
            jobs.add(new Job(serial, serial, ".", "f" + serial, List.of(), needs.needs(), ".", "c", 0));
        }
    }

    private Size size(int nodes, int minutes, int chain, int workers) {
        return size(
                new BatchSettings("", nodes, Duration.ofMinutes(minutes), "", "", "", List.of(), List.of(), chain, 0),
                workers);
    }

    private Size size(BatchSettings given, int workers) {
        TimeEstimates estimates = new TimeEstimates(jobs, new RunState());
        return new Sizing(estimates, given, NODE, workers, 0, Duration.ofSeconds(10), Notices.asLines(notes::add))
                .size();
    }

    @Test
    void walltimeIsAnEvenShareAndTheLongestJobWithMarginAndOverhead() {
        add(640, "time=10m");

        // (100m + 10m) * 1.25 + 70s
        assertThat(size(2, 0, 0, 0)).isEqualTo(new Size(2, 0, Duration.ofMinutes(139)));
        assertThat(notes).anyMatch(note -> note.contains("640 jobs from time="));
    }

    @Test
    void itShowsItsReasoning() {
        add(640, "time=10m");

        size(0, 0, 0, 0);

        assertThat(notes)
                .containsExactly(
                        "sizing: 4d10h40m of jobs, the longest 10m (640 jobs from time=)",
                        "sizing: 6 nodes of 32 CPUs, 64G: the fewest that finish within 1h3m40s",
                        "sizing: walltime 56m = 43m20s on 6 nodes + 25% margin + 1m10s overhead to start and stop,"
                                + " rounded up");
    }

    @Test
    void allocationsAreOfOneNodeAndShareTheWork() {
        add(640, "time=10m");
        BatchSettings four = new BatchSettings("", 0, Duration.ZERO, "", "", "", List.of(), List.of(), 0, 4);

        assertThat(size(four, 0)).isEqualTo(new Size(1, 0, size(4, 0, 0, 0).walltime()));
    }

    @Test
    void nodesAreTheFewestThatFinishInTime() {
        add(640, "time=10m");

        assertThat(size(0, 139, 0, 0).nodes()).isEqualTo(2);
        assertThat(size(0, 138, 0, 0).nodes()).isEqualTo(3);
        assertThat(size(0, 139, 1, 0).nodes()).isEqualTo(1);
    }

    @Test
    void theScarcestNeedSetsHowManyJobsANodeHolds() {
        add(8, "time=1h", "cores=2", "mem=30G");

        assertThat(size(0, 80, 0, 0).nodes()).isEqualTo(4);
    }

    @Test
    void theFarmsOwnMemoryCountsExceptAgainstAJobThatRunsAlone() {
        add(6, "time=1h", "mem=16G");
        assertThat(size(0, 80, 0, 0).nodes()).isEqualTo(2);
        add(1, "time=1h", "mem=64G");
        assertThat(size(0, 80, 0, 0).nodes()).isEqualTo(3);
        assertThat(Workload.perNode(jobs.get(0).needs(), NODE)).isEqualTo(3);
        assertThat(Workload.perNode(jobs.get(6).needs(), NODE)).isEqualTo(1);
    }

    @Test
    void aFewJobsOrWorkersGetPartOfANode() {
        add(6, "time=1h", "cores=2");

        assertThat(size(0, 0, 0, 0)).isEqualTo(new Size(1, 12, Duration.ofMinutes(77)));
        assertThat(size(0, 0, 0, 4)).isEqualTo(new Size(1, 4, Duration.ofMinutes(302)));
    }

    @Test
    void theQueuesLimitCapsTheWalltimeAndSuggestsAChain() {
        add(3200, "time=1h");

        assertThat(size(1, 0, 0, 0).walltime()).isEqualTo(Duration.ofHours(24));
        assertThat(notes).anyMatch(note -> note.startsWith("warning") && note.contains("--chain"));
    }

    @Test
    void onlyAJobThatCheckpointsIsSpreadOverAChain() {
        add(1, "time=8h", "checkpoint=USR1");
        assertThat(size(1, 0, 3, 0).walltime()).isEqualTo(Duration.ofMinutes(152));
        add(1, "timeout=4h");
        assertThat(size(1, 0, 3, 0).walltime()).isEqualTo(Duration.ofMinutes(302));
    }

    @Test
    void withNothingToGoOnItAsksUnlessAllJobsStartAtOnce() {
        add(32);
        assertThat(size(0, 60, 0, 0).nodes()).isEqualTo(1);
        assertThatThrownBy(() -> size(1, 0, 0, 0)).hasMessageContaining("give --time");
        add(1);
        assertThatThrownBy(() -> size(0, 60, 0, 0)).hasMessageContaining("give --time");
    }

    @Test
    void theUsualNodeIsOneThatEveryJobFits() {
        NodeKind fat = new NodeKind(2, 32, 1L << 40, 0, Duration.ZERO);
        add(1, "mem=1G");
        assertThat(Sizing.usualNode(List.of(fat, NODE), jobs, "j")).isEqualTo(NODE);
        add(1, "mem=100G");
        assertThat(Sizing.usualNode(List.of(fat, NODE), jobs, "j")).isEqualTo(fat);
        add(1, "cores=33");
        assertThatThrownBy(() -> Sizing.usualNode(List.of(fat, NODE), jobs, "j"))
                .hasMessageStartingWith("j:3: ");
    }
}
