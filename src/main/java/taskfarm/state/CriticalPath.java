package taskfarm.state;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import taskfarm.job.Job;
import taskfarm.state.DependencyGraph.Group;
import taskfarm.state.DependencyGraph.Node;

/** Finds how long a chain of jobs waits for each job, working back from those that nothing waits for. */
public final class CriticalPath {
    private CriticalPath() {}

    /** As {@link #measure(DependencyGraph, ToLongFunction)}, by {@code time=}. A job without one counts as their mean. */
    public static List<Job> measure(DependencyGraph graph) {
        long usual = (long) graph.nodes().stream()
                .map(node -> node.job.needs().time())
                .filter(Objects::nonNull)
                .mapToLong(Duration::toMillis)
                .average()
                .orElse(1000);
        return measure(
                graph,
                job -> job.needs().time() == null ? usual : job.needs().time().toMillis());
    }

    /** Sets every job's tail. Returns the jobs of a cycle, each of which waits for the next; empty where there is none. */
    public static List<Job> measure(DependencyGraph graph, ToLongFunction<Job> millis) {
        ArrayDeque<Node> ready = new ArrayDeque<>();
        for (Node node : graph.nodes()) {
            node.tail = 0;
            node.unvisited = 0;
            for (Group group : node.memberOf) {
                node.unvisited += group.dependants.isEmpty() ? 0 : 1;
            }
            for (Group group : node.waitsFor) {
                group.unvisited = group.dependants.size();
                group.tail = 0;
            }
            if (node.unvisited == 0) {
                ready.add(node);
            }
        }
        for (Node node; (node = ready.poll()) != null; ) {
            for (Group group : node.waitsFor) {
                group.tail = Math.max(group.tail, node.tail + Math.max(1, millis.applyAsLong(node.job)));
                if (--group.unvisited == 0) {
                    release(group, ready);
                }
            }
        }
        return graph.nodes().stream()
                .filter(node -> node.unvisited > 0)
                .findFirst()
                .map(CriticalPath::cycleAfter)
                .orElse(List.of());
    }

    private static void release(Group group, ArrayDeque<Node> ready) {
        for (Node member : group.members) {
            member.tail = Math.max(member.tail, group.tail);
            if (--member.unvisited == 0) {
                ready.add(member);
            }
        }
    }

    /** Every job that was never reached has a dependant that was never reached, so following those leads to a cycle. */
    private static List<Job> cycleAfter(Node first) {
        Set<Node> path = new LinkedHashSet<>();
        Node node = first;
        while (path.add(node)) {
            Node from = node;
            node = node.memberOf().stream()
                    .flatMap(group -> group.dependants.stream())
                    .filter(next -> next.unvisited > 0 && !next.equals(from))
                    .findFirst()
                    .orElse(from);
        }
        List<Node> walked = new ArrayList<>(path);
        List<Job> cycle = new ArrayList<>(walked.subList(walked.indexOf(node), walked.size()).stream()
                .map(each -> each.job)
                .toList());
        Collections.reverse(cycle);
        Collections.rotate(cycle, 1);
        return cycle;
    }
}
