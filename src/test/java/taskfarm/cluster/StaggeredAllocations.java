package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import taskfarm.e2e.Farm;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.journal.SubmissionFiles;
import taskfarm.state.RunState;

/**
 * Four allocations of one node, each of which starts when the last has been at work for a while. Their jobs last until
 * shortly before their own allocation's end, and so through the end of the first master.
 */
final class StaggeredAllocations {
    private static final String JOB = """
            sleep 6; echo >"aged-$1"
            until ((EPOCHSECONDS >= SCHEDULER_DEADLINE - 8)); do sleep 0.2; done""";

    private StaggeredAllocations() {}

    /** @param options make the batch system hold each batch job, until it is given to the release command */
    static void run(OnCluster test, String options, String release) throws IOException {
        Farm farm = test.farm;
        test.jobs.write(8, "time=1s", JOB);
        Farm.Running waiting = test.start(
                "head",
                "scheduler submit jobs.txt ./job --allocations 4 --nodes 1 -j 2 --walltime 45s --grace 1s --wait "
                        + options);
        Farm.until("they are submitted", () -> waiting.out().contains("Submitted"));
        RunFolder folder = new RunFolder(farm.path("jobs.txt.run").toString());
        int job = 0;
        for (String id : SubmissionFiles.latest(folder).batchJobs()) {
            test.ask("head", release + " " + id);
            job += 2;
            farm.awaitFile("aged-" + job);
        }

        OnCluster.exited(0, waiting.finish());
        assertThat(test.jobs.starts()).hasSize(8);
        assertThat(test.jobs.ends()).containsExactlyInAnyOrderElementsOf(Witness.eachOf(8));
        RunState state = new RunState();
        List<Integer> adopted = new ArrayList<>();
        new Replay(
                        folder,
                        1,
                        event -> {
                            if (event instanceof Event.TookOver) {
                                adopted.add(state.count(State.RUNNING));
                            }
                            state.apply(event);
                        },
                        damage -> {})
                .read();
        assertThat(adopted)
                .as("the jobs that ran at each change of master")
                .isNotEmpty()
                .allMatch(jobs -> jobs >= 2);
    }
}
