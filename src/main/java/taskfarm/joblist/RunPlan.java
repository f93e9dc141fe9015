package taskfarm.joblist;

import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.journal.KeptStderr;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.Shell;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.state.CriticalPath;
import taskfarm.state.DependencyGraph;
import taskfarm.state.DependencyGraph.Group;
import taskfarm.state.DependencyGraph.Node;
import taskfarm.state.GraphMistake;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Which jobs a master is to run: the selected ones, less the successes that still stand. It finds all that is wrong with
 * the selection and the dependencies before anything is written.
 *
 * <p>A batch job that merely continues another, in a chain or after a requeue, keeps what the user asked of that one: its
 * selection, its cancelled jobs and its drain. To select anew would find other jobs, as their states have changed, and
 * would redo the successes in every allocation.
 */
public final class RunPlan {
    private static final int SHOWN_MISTAKES = 10;

    private final RunConfig config;
    private final RunState state;
    private final boolean continues;
    private final boolean inherited;
    private final boolean drained;
    private final String options;
    private final JobFilter filter;
    private final BitSet earlierLines = new BitSet();
    private final BitSet selected = new BitSet();
    private final BitSet redone = new BitSet();
    private final BitSet warned = new BitSet();
    private final List<Job> inGraph = new ArrayList<>();
    private final Set<String> unusedLimits;
    private DependencyGraph graph;
    private @Nullable Staleness staleness;
    private int succeeded;

    /**
     * @param state as the last master left it
     * @param stderr null where there is no journal
     */
    public RunPlan(RunConfig config, RunState state, boolean continues, @Nullable KeptStderr stderr) {
        this.config = config;
        this.state = state;
        this.continues = continues;
        this.options = Shell.join(config.selection().words()) + (config.redo() ? " --redo" : "");
        // One batch script may well run the same list twice, with different selections.
        this.inherited = continues && state.hasSelection() && state.selectedBy().equals(options);
        this.drained = continues && state.isDrained();
        this.filter = new JobFilter(config.selection(), stderr);
        this.graph = new DependencyGraph(config.template());
        this.unusedLimits = new HashSet<>(config.policy().limits().keySet());
        if (inherited) {
            state.inFileOrder().stream()
                    .filter(state::isSelected)
                    .forEach(record -> earlierLines.set(record.job().line()));
        }
    }

    /** Takes each line of the job file, with its job's history where it has one. */
    public void consider(Job job, @Nullable JobRecord record) {
        if (DependencyGraph.concerns(job)) {
            inGraph.add(job);
            unusedLimits.remove(job.needs().name());
        }
        boolean hasSucceeded = record != null && record.state() == State.SUCCEEDED;
        if (!config.selection().isAll()) {
            // A selected line that was edited between two allocations is a new job, and still meant.
            boolean meant = (inherited && record != null && record.listed())
                    ? state.isSelected(record)
                    : earlierLines.get(job.line()) || filter.admits(job, record);
            if (!meant) {
                return;
            }
            selected.set(job.serial());
            succeeded += hasSucceeded ? 1 : 0;
            redone.set(job.serial(), hasSucceeded && config.redo() && !inherited);
        }
        if (record != null && config.template().strict() && Outcome.failsIfStrict(record.successWarning())) {
            warned.set(job.serial());
        }
    }

    /**
     * Refuses a list that can't be run as asked, and finds the stale successes. Returns a phrase that says what a resume
     * or a selection will run; empty for a plain run.
     *
     * @param template with the key of the seeds, which file names may hold
     * @param resumed the comparison with the generation that is resumed, or null
     */
    public String check(CommandTemplate template, @Nullable ListComparison resumed, Consumer<String> warnings) {
        if (!config.selection().isAll() && selected.isEmpty()) {
            throw config.selection().matchesNothing(config.paths().jobFile());
        } else if (!unusedLimits.isEmpty() && !config.policy().stay()) {
            throw new UserError("--limit: no job has name=" + Collections.min(unusedLimits)
                    + "; give the jobs that name, or check its spelling");
        }
        graph = new DependencyGraph(template);
        inGraph.forEach(graph::add);
        graph.takeSuccessesFrom(state);
        InputLookup files = new InputLookup(template);
        Staleness found = new Staleness(state, graph, files, !continues, this::isSelected);
        staleness = found;
        for (int serial = redone.nextSetBit(0); serial >= 0; serial = redone.nextSetBit(serial + 1)) {
            found.add(serial, "--redo is given");
        }
        for (int serial = warned.nextSetBit(0); serial >= 0; serial = warned.nextSetBit(serial + 1)) {
            found.add(serial, "its success has a warning that --strict makes a failure");
        }
        List<Job> removed = resumed == null ? List.of() : resumed.absent();
        found.addOverwritten(inGraph, removed);
        inGraph.clear();
        if (graph.isActive()) {
            refuseMistakes(files);
            warnOfFoldersInGlobs(files, warnings);
            found.find();
            refuseNeedsOutsideSelection(found);
            warnOfOrphans(removed, warnings);
        }
        return !selected.isEmpty()
                ? describeSelection(found.serials())
                : resumed == null
                        ? ""
                        : resumed.changes().describe(found.serials().cardinality());
    }

    /** That of today's list, once it has been checked. */
    public DependencyGraph graph() {
        return graph;
    }

    /** Why a success runs again; empty for any other job. */
    String whyAgain(int serial) {
        return staleness != null && staleness.serials().get(serial) ? staleness.reasonOf(serial) : "";
    }

    /** Hands out its events, once the state holds this master's first record and today's list. */
    public void record(Consumer<Event> events) {
        BitSet again = (BitSet) Objects.requireNonNull(staleness).serials().clone();
        if (!continues && state.count(State.CANCELLED) > 0) {
            state.inFileOrder().stream()
                    .filter(record -> record.state() == State.CANCELLED)
                    .mapToInt(record -> record.job().serial())
                    .filter(this::isSelected)
                    .forEach(again::set);
        }
        for (int serial = again.nextSetBit(0); serial >= 0; serial = again.nextSetBit(serial + 1)) {
            events.accept(new Event.Reopened(serial));
        }
        if (!selected.isEmpty()) {
            Ranges.of(selected).inParts().forEach(part -> events.accept(new Event.Selected(part, options)));
        }
        if (drained) {
            events.accept(new Event.Drained(Instant.now()));
        }
    }

    private boolean isSelected(int serial) {
        return selected.isEmpty() || selected.get(serial);
    }

    private String describeSelection(BitSet stale) {
        long again = stale.stream().filter(selected::get).count();
        long outside = stale.cardinality() - again;
        return Units.count(selected.cardinality(), "job") + " selected"
                + (again == 0 ? "" : "; " + again + " already succeeded, and will run again")
                + (again == succeeded || inherited
                        ? ""
                        : "; " + (succeeded - again) + " already succeeded, and will be skipped without --redo")
                + (outside == 0
                        ? ""
                        : "; " + Units.count(outside, "other job") + " will be stale, and left for --resume");
    }

    private void refuseMistakes(InputLookup files) {
        List<GraphMistake> mistakes = new ArrayList<>();
        for (Node node : graph.nodes()) {
            // A later allocation of a chain leaves a file that has gone missing to the one job that needs it.
            boolean looks = !continues && isSelected(node.job.serial());
            List<GraphMistake> folders = looks ? files.folders(node.job) : List.of();
            mistakes.addAll(
                    folders.isEmpty()
                            ? GraphMistake.of(
                                    node,
                                    (job, input) -> !looks || files.present(job).get(input))
                            : folders);
        }
        List<Job> cycle = CriticalPath.measure(graph);
        if (!cycle.isEmpty()) {
            mistakes.add(0, GraphMistake.ofCycle(cycle.get(0), cycle));
        }
        refuse(mistakes);
    }

    private void refuseNeedsOutsideSelection(Staleness found) {
        if (selected.isEmpty() || continues) {
            return;
        }
        List<GraphMistake> mistakes = new ArrayList<>();
        Set<Group> seen = new HashSet<>();
        for (Node node : graph.nodes()) {
            for (Group group :
                    selected.get(node.job.serial()) && found.mustRun(node) ? node.waitsFor() : List.<Group>of()) {
                if (seen.add(group)) {
                    group.members().stream()
                            .filter(member -> found.mustRun(member) && !selected.get(member.job.serial()))
                            .findFirst()
                            .ifPresent(
                                    member -> mistakes.add(
                                            new GraphMistake(
                                                    node.job,
                                                    "it depends on line " + member.job.line()
                                                            + ", which has to run first and is not selected; select that too, or use a plain --resume")));
                }
            }
        }
        refuse(mistakes);
    }

    private void refuse(List<GraphMistake> mistakes) {
        if (!mistakes.isEmpty()) {
            throw new UserError(mistakes.stream()
                            .limit(SHOWN_MISTAKES)
                            .map(mistake -> config.paths().jobFile() + ":"
                                    + mistake.job().line() + ": " + mistake.text())
                            .collect(Collectors.joining("\n"))
                    + (mistakes.size() > SHOWN_MISTAKES
                            ? "\n... and " + (mistakes.size() - SHOWN_MISTAKES) + " more"
                            : ""));
        }
    }

    private void warnOfFoldersInGlobs(InputLookup files, Consumer<String> warnings) {
        graph.nodes().stream()
                .flatMap(node -> files.globsOverFolders(node.job).stream()
                        .map(glob -> config.paths().jobFile() + ":" + node.job.line() + ": input=" + glob
                                + " matches a directory, and a change in that is not seen; where the job reads its files, add input="
                                + glob + "/*"))
                .findFirst()
                .ifPresent(warnings);
    }

    /** A merge would go on reading the output of a sample that the user has taken out of the list. */
    private void warnOfOrphans(List<Job> removed, Consumer<String> warnings) {
        Set<String> orphans = new LinkedHashSet<>();
        String first = "";
        for (Job job : removed) {
            for (String file : graph.outputs(job)) {
                Node reader = graph.readerWithoutWriter(file);
                if (reader != null && Files.exists(Raw.path(file)) && orphans.add(file) && first.isEmpty()) {
                    first = reader.job.line() + ": this job reads "
                            + PathNames.relativeIfUnder(config.paths().launchDirectory(), file);
                }
            }
        }
        if (!orphans.isEmpty()) {
            warnings.accept(config.paths().jobFile() + ":" + first + ", though the line that made it has been removed"
                    + (orphans.size() > 1 ? ", and so it is with " + Units.count(orphans.size() - 1, "more file") : "")
                    + "; delete what no longer belongs");
        }
    }
}
