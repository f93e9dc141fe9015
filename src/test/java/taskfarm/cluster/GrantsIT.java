package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** An ordinary user's run takes each node's CPUs, memory and GPUs as SLURM granted them. */
class GrantsIT extends OnCluster {
    @Test
    void jobsRunAsTheUserOnEveryNode() {
        configure("SelectTypeParameters=CR_CPU_Memory");
        becomeUser();
        jobs.write(2, "", "id -un; " + Witness.HOLD);
        Batch batch = sbatch("-N2 --mem=1G", RUN);
        jobs.awaitStarts(2);
        jobs.release();

        exited(0, batch.finish());
        assertThat(farm.read("1.slog") + farm.read("2.slog")).isEqualTo("user\nuser\n");
    }
}
