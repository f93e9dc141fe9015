package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;

/** Needs, builds and bad hosts with real processes; the simulation has the same cases at full size. */
class PlacementIT extends OnCluster {
    @Test
    void mixedJobsNeverTakeMoreThanUnequalHostsHave() {
        jobs.script("", "echo $host $2 $3 >>load; sleep 0.1; echo $host -$2 -$3 >>load");
        StringBuilder list = new StringBuilder(". last host=n2 -- 1 0\n");
        for (int job = 1; job <= 24; job++) {
            int cores = job % 3 == 0 ? 1 + job % 4 : 1;
            int gigabytes = 1 + job % 5 % 3;
            list.append(". %d cores=%d mem=%dG -- %2$d %3$d\n".formatted(job, cores, gigabytes));
        }
        farm.write("jobs.txt", list.toString());

        exited(0, sbatch("-n6 --mem=4G -w n1,n2", RUN).finish());

        Map<String, Integer> cores = new HashMap<>();
        Map<String, Integer> memory = new HashMap<>();
        for (String line : farm.read("load").lines().toList()) {
            String[] words = line.split(" ");
            assertThat(cores.merge(words[0], Integer.parseInt(words[1]), Integer::sum))
                    .isLessThanOrEqualTo(words[0].equals("n1") ? 4 : 2);
            assertThat(memory.merge(words[0], Integer.parseInt(words[2]), Integer::sum))
                    .isLessThanOrEqualTo(4);
        }
        assertThat(cores).containsOnlyKeys("n1", "n2");
        assertThat(jobs.ends()).hasSize(25);
    }

    @Test
    void jobsGetGpusOfTheirOwnAndOneThatNoHostCanTakeIsReported() {
        jobs.script("", "echo $host $CUDA_VISIBLE_DEVICES >>gpus; " + HOLD);
        farm.write("jobs.txt", ". 1 gpus=1\n. 2 gpus=1\n. 3 gpus=1\n. 4 gpus=1\n. 5 gpus=1\n. greedy gpus=3\n");
        Batch batch = sbatch("-N2 --exclusive --gres=gpu:2", RUN);
        jobs.awaitStarts(4);
        Farm.until("the greedy job is refused", () -> batch.err().contains("greedy` was not started"));
        Farm.until("four have told", () -> farm.read("gpus").lines().count() >= 4);

        assertThat(farm.read("gpus").lines()).containsExactlyInAnyOrder("n3 0", "n3 1", "n4 0", "n4 1");
        jobs.release();
        exited(1, batch.finish());
        assertThat(jobs.ends()).hasSize(5);
        assertThat(farm.column("reason").get(5)).contains("gpus=3", "2");
    }

    @Test
    void aJobThatOutgrowsItsMemoryRunsAgainWithTwiceAsMuch() {
        String fill = "dd if=/dev/zero bs=60M count=1 status=none | ";
        jobs.write(
                1, "mem=50M host=n2", fill + "{ ((SCHEDULER_ATTEMPT > 1)) || hold never; sleep 1; cat >/dev/null; }");

        Result result = exited(0, sbatch("-N2 -w n1,n2", RUN + " --retries 1").finish());

        assertThat(result.err()).contains("outgrew mem=50M");
        assertThat(farm.column("attempts")).containsExactly("2");
    }

    @Test
    void wrongGuessesAtTheBuildsSpeedsAreCorrected() {
        farm.script("slow", "sleep 1");
        farm.script("slower", "sleep 1.5");
        farm.write("builds", "slow ./slow speed=2\nslower ./slower speed=4\n");
        jobs.write(120, "", "sleep 0.02");

        exited(0, sbatch("-N2 --ntasks-per-node=2", RUN + " --builds builds").finish());

        List<String> builds = farm.column("build");
        assertThat(builds.get(0)).isEqualTo("slower");
        assertThat(builds.subList(60, 120)).filteredOn("default"::equals).hasSizeGreaterThanOrEqualTo(54);
    }

    @Test
    void aHostThatFailsEverythingIsNamedAndStarved() {
        // The others wait for the bad host, which must not miss the run.
        jobs.write(200, "", "if [[ $host == n3 ]]; then touch go; exit 1; fi; " + HOLD);

        Result result = exited(0, sbatch("-N4", RUN + " --retries 1").finish());

        assertThat(jobs.ends()).hasSize(200);
        assertThat(jobs.startsByHost().get("n3")).isLessThan(20);
        assertThat(result.err()).containsPattern("(?i)bad host.*n3");
    }

    @Test
    void badJobsBlameNoHost() {
        jobs.write(100, "", HOLD + "; (($1 % 5)) || exit 1");
        Batch batch = sbatch("-N4", RUN + " --keep-going");
        jobs.awaitStarts(4);
        jobs.release();

        assertThat(exited(1, batch.finish()).err()).doesNotContainIgnoringCase("bad host");
        assertThat(farm.column("state")).filteredOn("failed"::equals).hasSize(20);
        assertThat(jobs.ends()).hasSize(80);
    }
}
