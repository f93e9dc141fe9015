package taskfarm.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.state.DependencyGraph;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Stage;

/** What the jobs that wait for prerequisites are waiting for. It is worked out from the state when first asked. */
final class Waits {
    private static final int MOST_GROUPS = 20;

    private final RunState state;
    private @Nullable DependencyGraph graph;

    Waits(RunState state) {
        this.state = state;
    }

    /** Such as {@code waits for line 3 (align) and 2 more, by input=bam/*.bam}; empty where no prerequisite holds it. */
    private String of(JobRecord job) {
        Event.Began began = state.began();
        if (began == null || !job.job().needs().mayWait() || !(job.stage() instanceof Stage.Ready)) {
            return "";
        } else if (graph == null) {
            graph = DependencyGraph.of(state, began.template());
        }
        DependencyGraph.Node node = graph.find(job.job().serial());
        DependencyGraph.Group obstacle = node == null ? null : node.obstacle();
        if (node == null || obstacle == null) {
            return "";
        }
        Job first = obstacle.laggard().job;
        return "waits for line " + first.line()
                + (first.needs().name().isEmpty() ? "" : " (" + first.needs().name() + ")")
                + (obstacle.unfinished() > 1 ? " and " + (obstacle.unfinished() - 1) + " more" : "") + ", by "
                + node.setting(node.waitsFor().indexOf(obstacle));
    }

    /** The same, or else why the job's latest attempt didn't succeed. */
    String orReasonOf(JobRecord job) {
        String wait = of(job);
        return wait.isEmpty() ? job.reason() : wait;
    }

    /** The master's reasons, and one for the held jobs of each name. */
    List<Event.Wait> all() {
        Map<String, Event.Wait> byName = new LinkedHashMap<>();
        for (JobRecord job : state.hasHadPrerequisites() ? state.unfinished() : List.<JobRecord>of()) {
            String reason = of(job);
            if (!reason.isEmpty()) {
                String name = job.job().needs().name();
                byName.merge(
                        byName.size() < MOST_GROUPS || byName.containsKey(name) ? name : "",
                        new Event.Wait(1, job.job().serial(), "it " + reason),
                        (first, next) -> new Event.Wait(first.jobs() + 1, first.firstSerial(), first.reason()));
            }
        }
        List<Event.Wait> waits = new ArrayList<>(state.waits());
        waits.addAll(byName.values());
        return waits;
    }
}
