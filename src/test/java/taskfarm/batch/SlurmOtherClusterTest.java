package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.os.Notices;

/**
 * Several clusters need an accounting database, which the test cluster lacks, so these commands only log their calls.
 */
class SlurmOtherClusterTest {
    @TempDir
    Path folder;

    private Backend slurm;

    @BeforeEach
    void nameTwoClusters() throws IOException {
        command("sbatch", "echo '8;west'");
        command("scontrol", "echo 'Invalid job id specified' >&2; exit 1");
        command("sacct", "echo 'FAILED|3:0'");
        command("scancel", "");
        command("sinfo", "");
        slurm = Backend.named("slurm", Map.of("PATH", folder.toString(), "SLURM_CLUSTERS", "east,west"));
    }

    private void command(String name, String answer) throws IOException {
        String note = "echo \"[$SLURM_CLUSTERS] " + name + " $*\" >>" + folder + "/asked\n";
        Path script = Files.writeString(folder.resolve(name), "#!/bin/sh\n" + note + answer + "\n");
        assertThat(script.toFile().setExecutable(true)).isTrue();
    }

    private List<String> asked() throws IOException {
        return Files.readAllLines(folder.resolve("asked"));
    }

    @Test
    void aJobIsLookedForOnItsOwnCluster() throws IOException {
        assertThat(slurm.state("7;west")).isEqualTo(BatchState.Ended.exited(3));
        slurm.cancel("7;west", Notices.asLines(Assertions::fail));
        slurm.cancel("7", Notices.asLines(Assertions::fail));

        assertThat(asked())
                .containsExactly(
                        "[] scontrol -M west show job 7",
                        "[] sacct -M west -nXP -j 7 -o State,ExitCode",
                        "[] scancel -M west 7",
                        "[] scancel 7");
    }

    @Test
    void aChainStaysOnTheClusterOfItsFirstJob() throws IOException {
        String id = Requests.submit(slurm, Requests.of(folder, 1, List.of(), List.of("true")), "7;west");

        assertThat(id).isEqualTo("8;west");
        assertThat(asked()).last().asString().contains("--dependency=afterany:7 --clusters=west ");
    }

    @Test
    void nodesAreThoseOfOneCluster() throws IOException {
        slurm.nodes("");

        assertThat(asked()).isNotEmpty().allMatch(line -> line.startsWith("[east] "));
    }
}
