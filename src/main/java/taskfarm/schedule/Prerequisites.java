package taskfarm.schedule;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.state.CriticalPath;
import taskfarm.state.DependencyGraph;
import taskfarm.state.DependencyGraph.Group;
import taskfarm.state.DependencyGraph.Node;
import taskfarm.state.DependencyGraph.Progress;
import taskfarm.state.GraphMistake;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Keeps every job in line with its prerequisites. It hears of each job whose state has changed, and {@link #settle}
 * passes that on to the jobs that wait for it, and so on down:
 *
 * <ul>
 *   <li>When all have succeeded, the job is queued.
 *   <li>When one is pending again, because it was withdrawn, redone or newly added, the job is held. Its attempt is
 *       stopped, and its result no longer stands.
 *   <li>When one has failed, the job is not started, until that one is retried.
 * </ul>
 */
final class Prerequisites {
    private static final String RUNS_AGAIN = "stopped, as one of its prerequisites has to run again";

    private final RunState state;
    private final DependencyGraph graph;
    private final Decisions decisions;
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final FailureLimit failures;
    private final ArrayDeque<Node> changed = new ArrayDeque<>();
    private final BitSet toWithdraw = new BitSet();
    private int measuredNodes;

    Prerequisites(
            RunState state,
            DependencyGraph graph,
            Decisions decisions,
            Admission admission,
            Dispatcher dispatcher,
            FailureLimit failures) {
        this.state = state;
        this.graph = graph;
        this.decisions = decisions;
        this.admission = admission;
        this.dispatcher = dispatcher;
        this.failures = failures;
    }

    /** Takes every job's progress from the state, and has the next {@link #settle} look at them all. */
    void takeStock() {
        for (Node node : graph.nodes()) {
            updateProgress(node);
        }
        changed.clear();
        changed.addAll(graph.nodes());
        measuredNodes = graph.nodes().size();
    }

    void hear(Event event) {
        if (!graph.isActive()) {
            return;
        } else if (event instanceof Event.Ended ended) {
            touch(ended.attempt().serial());
        } else if (event instanceof Event.Listed listed) {
            touch(listed.job().serial());
        } else if (event instanceof Event.Revoked revoked) {
            touch(revoked.serial());
        } else if (event instanceof Event.Refused refused && !refused.reason().startsWith(Event.Refused.PREREQUISITE)) {
            touch(refused.serial());
        } else if (event instanceof Event.Cancelled cancelled) {
            cancelled.serials().forEachUpTo(state.lastSerial(), this::touch);
        } else if (event instanceof Event.Retried retried) {
            retried.serials().forEachUpTo(state.lastSerial(), this::touch);
        }
    }

    /** Completes a success with the attempts of the prerequisites that it saw. */
    Outcome stamped(int serial, Outcome outcome) {
        Node node = graph.find(serial);
        return node == null || outcome.cause() != Cause.SUCCESS
                ? outcome
                : outcome.having(graph.digests(node, outcome.saw()));
    }

    /** Adds jobs to the graph, but for those whose prerequisites could never be met, and returns why not. */
    List<GraphMistake> add(List<Job> jobs, GraphMistake.Inputs inputs) {
        boolean wasActive = graph.isActive();
        jobs.forEach(graph::add);
        List<Node> added = new ArrayList<>(jobs.stream()
                .map(job -> graph.find(job.serial()))
                .filter(Objects::nonNull)
                .toList());
        List<GraphMistake> mistakes = new ArrayList<>();
        // A job that is turned away may be what another was to wait for.
        for (List<GraphMistake> found = mistakesAmong(added, inputs);
                !found.isEmpty();
                found = mistakesAmong(added, inputs)) {
            mistakes.addAll(found);
            for (GraphMistake mistake : found) {
                Node node = graph.find(mistake.job().serial());
                if (node != null) {
                    graph.remove(node);
                }
            }
            added.removeIf(node -> graph.find(node.job.serial()) == null);
        }
        if (!wasActive && graph.isActive()) {
            takeStock();
        }
        return mistakes;
    }

    void settle(Instant now) {
        if (changed.isEmpty()) {
            return;
        }
        for (Node node; (node = changed.poll()) != null; ) {
            JobRecord record = state.find(node.job.serial());
            if (record != null && node.job.needs().mayWait()) {
                reconcile(record, node.obstacle(), now);
            }
            updateProgress(node);
        }
        if (!toWithdraw.isEmpty()) {
            admission.withdraw(toWithdraw);
            toWithdraw.clear();
        }
    }

    private List<GraphMistake> mistakesAmong(List<Node> added, GraphMistake.Inputs inputs) {
        List<GraphMistake> mistakes = added.stream()
                .flatMap(node -> GraphMistake.of(node, inputs).stream())
                .toList();
        boolean mayCloseCycle = added.stream()
                .anyMatch(node -> node.job.needs().mayWait()
                        && node.memberOf().stream()
                                .anyMatch(group -> !group.dependants().isEmpty()));
        // Measuring takes time for every job, so a large pool doesn't do it for each line.
        if (!mistakes.isEmpty() || (!mayCloseCycle && graph.nodes().size() <= measuredNodes + measuredNodes / 8)) {
            return mistakes;
        }
        measuredNodes = graph.nodes().size();
        List<Job> cycle = CriticalPath.measure(graph);
        return cycle.stream()
                .max(Comparator.comparingInt(Job::serial))
                .map(newest -> List.of(GraphMistake.ofCycle(newest, cycle)))
                .orElse(List.of());
    }

    private void reconcile(JobRecord record, @Nullable Group obstacle, Instant now) {
        boolean wasTurnedAway =
                record.state() == State.NOT_STARTED && record.reason().startsWith(Event.Refused.PREREQUISITE);
        boolean hopeless = obstacle != null && obstacle.progress() == Progress.FAILED;
        if (record.state() == State.RUNNING) {
            if (obstacle != null) {
                dispatcher.discard(record, RUNS_AGAIN);
                if (state.roster().bookmark() != null) {
                    decisions.record(new Event.Discarded(record.job().serial()));
                }
            }
            return;
        } else if (record.state() == State.CANCELLED
                || (!state.isSelected(record) && record.state() != State.SUCCEEDED)) {
            return;
        } else if (record.hasResult() && (wasTurnedAway ? !hopeless : obstacle != null)) {
            reopen(record);
        } else if (record.hasResult()) {
            return;
        }
        if (obstacle == null) {
            release(record, now);
            return;
        }
        if (!admission.isHeld(record)) {
            toWithdraw.set(record.job().serial());
            admission.hold(record);
        }
        if (hopeless) {
            decisions.record(new Event.Refused(record.job().serial(), reasonFor(obstacle.laggard())));
        }
    }

    private void reopen(JobRecord record) {
        int serial = record.job().serial();
        decisions.record(new Event.Reopened(serial));
        if (!state.isSelected(record)) {
            decisions.record(new Event.Selected(Ranges.of(serial), ""));
        }
        failures.withdraw(serial);
        admission.hold(record);
    }

    private void release(JobRecord record, Instant now) {
        if (admission.isHeld(record)) {
            admission.readmit(record, now.toEpochMilli());
            dispatcher.wakeAll();
        }
    }

    private String reasonFor(Node prerequisite) {
        JobRecord record = Objects.requireNonNull(state.find(prerequisite.job.serial()));
        if (record.state() == State.NOT_STARTED && record.reason().startsWith(Event.Refused.PREREQUISITE)) {
            return record.reason();
        }
        String fate = !state.isSelected(record)
                ? "is not selected"
                : record.state() == State.CANCELLED
                        ? "was cancelled"
                        : record.state() == State.NOT_STARTED ? "was not started" : "failed";
        return (Event.Refused.PREREQUISITE + record.job().line() + ", which " + fate).intern();
    }

    private void updateProgress(Node node) {
        JobRecord record = state.find(node.job.serial());
        if (record != null) {
            boolean failed = record.state().isUnsuccessful() || !state.isSelected(record);
            graph.setProgress(
                    node,
                    record.state() == State.SUCCEEDED
                            ? Progress.SUCCEEDED
                            : failed ? Progress.FAILED : Progress.PENDING,
                    record.lastAttemptId());
        }
        for (Group group : node.memberOf()) {
            if (group.takeNews()) {
                changed.addAll(group.dependants());
            }
        }
    }

    private void touch(int serial) {
        Node node = graph.find(serial);
        if (node != null) {
            changed.add(node);
        }
    }
}
