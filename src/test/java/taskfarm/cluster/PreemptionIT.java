package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;

import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;

/** A job of a higher tier takes the nodes. SLURM tells the job's steps at once, but not its batch script. */
class PreemptionIT extends OnCluster {
    /** SLURM's own TERM reaches every process of a step, so a job must outlive that to save its state. */
    private static final String SAVE = "trap 'echo $host >>saved; exit 75' USR1; trap : TERM";

    private Batch startPreemptible(String mode, String options, int count) {
        configure(
                "PreemptType=preempt/partition_prio",
                "PreemptMode=" + mode,
                "PartitionName=main Nodes=ALL Default=YES PriorityTier=1 GraceTime=16",
                "PartitionName=high Nodes=ALL PriorityTier=2");
        becomeUser();
        jobs.write(count, "checkpoint=USR1", "");
        jobs.script(SAVE, HOLD);
        Batch batch = sbatch(options + " --time=60", RUN + " --grace 8s");
        jobs.awaitStarts(count);
        return batch;
    }

    private void preempt() {
        ask("head", "sbatch -p high -N4 --exclusive -o /dev/null --wrap true");
    }

    @Test
    void jobsOnEveryNodeGetTheirCheckpointSignal() {
        Batch batch = startPreemptible("CANCEL", "-w n1,n2", 2);

        preempt();

        assertThat(exited(75, batch.finish()).err()).contains("the allocation now ends at");
        assertThat(farm.read("saved").lines()).containsExactlyInAnyOrder("n1", "n2");
        assertThat(farm.column("state")).containsOnly("interrupted");
    }

    @Test
    void soDoThoseOfASingleNodeAndTheBatchJobIsStillRequeued() {
        Batch batch = startPreemptible("REQUEUE", "-w n1 --requeue", 1);
        Farm.until("a step listens", () -> ask("n1", "ps -e -o comm").contains("tail"));

        preempt();

        assertThat(exited(75, batch.finish()).err()).contains("the allocation now ends at", "being preempted");
        assertThat(farm.read("saved")).isEqualTo("n1\n");
        assertThat(ask("head", "scontrol show job " + batch.id())).contains("Restarts=1");
    }
}
