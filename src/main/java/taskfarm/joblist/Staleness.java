package taskfarm.joblist;

import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.os.FileGlob;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.state.DependencyGraph;
import taskfarm.state.DependencyGraph.Group;
import taskfarm.state.DependencyGraph.Node;
import taskfarm.state.DependencyGraph.Progress;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Finds the successes that a resume has to run again, and why. A success is stale where its prerequisites' attempts or
 * its inputs differ from what it saw, or where a prerequisite has to run. A job that has to run and lacks an input needs
 * that file's producer again, which in turn makes the producer's other dependants stale.
 */
final class Staleness {
    private final RunState state;
    private final DependencyGraph graph;
    private final InputLookup files;
    private final boolean comparesFiles;
    private final IntPredicate isSelected;
    private final BitSet stale = new BitSet();
    private final Map<Integer, String> firstReasons = new HashMap<>();
    private final ArrayDeque<Node> toFollow = new ArrayDeque<>();
    private final Set<Group> invalidated = new HashSet<>();
    private final Set<Group> searched = new HashSet<>();

    /** @param graph of today's list, with the successes that the state has recorded */
    Staleness(
            RunState state, DependencyGraph graph, InputLookup files, boolean comparesFiles, IntPredicate isSelected) {
        this.state = state;
        this.graph = graph;
        this.files = files;
        this.comparesFiles = comparesFiles;
        this.isSelected = isSelected;
    }

    /** This success is to run again, whatever the graph says. */
    void add(int serial, String reason) {
        if (!stale.get(serial)) {
            stale.set(serial);
            if (firstReasons.size() < PreflightCheck.SHOWN_REASONS * 10) {
                firstReasons.put(serial, reason);
            }
            Node node = graph.find(serial);
            if (node != null) {
                toFollow.add(node);
            }
        }
    }

    /** A line that was edited and then changed back has a success on record, but the other version's file on disk. */
    void addOverwritten(List<Job> listed, List<Job> removed) {
        Map<String, Long> lastWritten = new HashMap<>();
        for (Job job : removed) {
            long attempt = Objects.requireNonNull(state.find(job.serial())).lastAttemptId();
            graph.outputs(job).forEach(file -> lastWritten.merge(file, attempt, Math::max));
        }
        for (Job job : lastWritten.isEmpty() ? List.<Job>of() : listed) {
            JobRecord record = state.find(job.serial());
            if (record != null
                    && record.state() == State.SUCCEEDED
                    && graph.outputs(job).stream()
                            .anyMatch(file -> lastWritten.getOrDefault(file, 0L) > record.lastAttemptId())) {
                add(job.serial(), "a line that has since been changed or removed ran later, with the same expect=");
            }
        }
    }

    void find() {
        graph.nodes().stream()
                .filter(node -> node.progress() != Progress.SUCCEEDED)
                .forEach(toFollow::add);
        follow();
        for (Node node : graph.nodes()) {
            String change = mustRun(node) || !node.job.needs().mayWait() ? "" : changeSinceSuccess(node);
            if (!change.isEmpty()) {
                add(node.job.serial(), change);
                follow();
            }
        }
    }

    BitSet serials() {
        return stale;
    }

    String reasonOf(int serial) {
        return firstReasons.getOrDefault(serial, "it is stale");
    }

    boolean mustRun(Node node) {
        return node.progress() != Progress.SUCCEEDED || stale.get(node.job.serial());
    }

    private void follow() {
        for (Node node; (node = toFollow.poll()) != null; ) {
            for (Group group : node.memberOf()) {
                if (!group.dependants().isEmpty() && invalidated.add(group)) {
                    String reason = "it depends on line " + node.job.line() + ", which has to run";
                    group.dependants().stream()
                            .filter(dependant -> !mustRun(dependant))
                            .forEach(dependant -> add(dependant.job.serial(), reason));
                }
            }
            if (comparesFiles && isSelected.test(node.job.serial())) {
                remakeMissingInputs(node);
            }
        }
    }

    private void remakeMissingInputs(Node reader) {
        int afters = reader.job.needs().after().size();
        for (int i = afters; i < reader.waitsFor().size(); i++) {
            Group group = reader.waitsFor().get(i);
            if (group.unfinished() == group.members().size() || !searched.add(group)) {
                continue;
            }
            Invocation job = graph.invocation(reader.job);
            FileGlob input =
                    FileGlob.of(job.directory(), job.inputs().get(i - afters)).throughLinks();
            for (Node producer : group.members()) {
                for (String file : mustRun(producer) ? List.<String>of() : graph.outputs(producer.job)) {
                    if (input.isMadeWith(file) && !Files.exists(Raw.path(file))) {
                        add(
                                producer.job.serial(),
                                "line " + reader.job.line() + " needs its "
                                        + PathNames.relativeIfUnder(PathNames.normalize(job.directory()), file)
                                        + ", which is gone");
                    }
                }
            }
        }
    }

    /** Empty where all is as the job's success saw it. */
    private String changeSinceSuccess(Node node) {
        long[] then = state.seenBy(node.job.serial());
        List<Long> now = graph.digests(
                node, comparesFiles && !node.job.needs().inputs().isEmpty() ? files.digests(node.job) : List.of());
        int step = DependencyGraph.DIGESTS_PER_SETTING;
        for (int at = 0; at < now.size(); at += step) {
            int before = at < then.length && then[at] == now.get(at) ? at : 0;
            while (before + step <= then.length && then[before] != now.get(at)) {
                before += step;
            }
            if (before + step > then.length) {
                return "it has gained " + node.setting(at / step);
            } else if (then[before + 1] != now.get(at + 1)) {
                return "the jobs that its " + node.setting(at / step) + " stands for have run again, or are others now";
            } else if (comparesFiles && then[before + 2] != now.get(at + 2)) {
                return "its " + node.setting(at / step) + " has changed";
            }
        }
        return "";
    }
}
