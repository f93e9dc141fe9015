package taskfarm.cli;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import taskfarm.job.Ranges;
import taskfarm.job.Selection;
import taskfarm.job.State;
import taskfarm.os.UserError;

/** The options that select jobs, as typed. */
final class SelectionOptions {
    private static final List<String> WITH_VALUE = List.of("--lines", "--name", "--state", "--matching");
    private static final List<String> FLAGS = List.of("--failed", "--redo");

    @Option(names = "--lines", paramLabel = "4,7-9", description = "Only the jobs on these lines of the job file.")
    List<String> lines = new ArrayList<>();

    @Option(names = "--name", paramLabel = "GLOB", description = "Only jobs whose name= matches.")
    List<String> names = new ArrayList<>();

    @Option(
            names = "--state",
            paramLabel = "STATE,...",
            description = "Only jobs in these states, such as failed,timeout or running.")
    List<String> states = new ArrayList<>();

    @Option(names = "--failed", description = "Only jobs that have ended without success, for whatever cause.")
    boolean failed;

    @Option(
            names = "--matching",
            paramLabel = "REGEX",
            description = "Only jobs whose line, reason or kept stderr matches.")
    List<String> matching = new ArrayList<>();

    Selection selection() {
        Set<State> named = states.isEmpty() ? null : namedStates();
        if (failed) {
            Set<State> unsuccessful = State.unsuccessful();
            unsuccessful.retainAll(named == null ? unsuccessful : named);
            named = unsuccessful;
        }
        return new Selection(
                lines.isEmpty() ? null : ranges(), single("--name", names), named, single("--matching", matching));
    }

    /** For a command with {@code --redo}, which must never mean every job by accident. */
    Selection selection(boolean redo) {
        Selection selection = selection();
        if (redo && selection.isAll()) {
            throw new UserError("--redo: no jobs are selected; add --lines, --state succeeded or --matching");
        }
        return selection;
    }

    /** A command's words, less those that select jobs and {@code --redo}. */
    static List<String> removedFrom(List<String> words) {
        List<String> kept = new ArrayList<>();
        for (Iterator<String> each = words.iterator(); each.hasNext(); ) {
            String word = each.next();
            String option = word.indexOf('=') < 0 ? word : word.substring(0, word.indexOf('='));
            if (WITH_VALUE.contains(word) && each.hasNext()) {
                each.next();
            } else if (!WITH_VALUE.contains(option) && !FLAGS.contains(option)) {
                kept.add(word);
            }
        }
        return kept;
    }

    /** Neither a value that is dropped nor an empty one may widen what a command acts on. */
    private static @Nullable String single(String option, List<String> values) {
        if (values.size() > 1) {
            throw new UserError(option + " is given twice; give one pattern that covers both");
        } else if (values.contains("")) {
            throw new UserError(option + ": the pattern is empty; check that the variable behind it is set");
        }
        return values.isEmpty() ? null : values.get(0);
    }

    private Ranges ranges() {
        try {
            return Ranges.parse(String.join(",", lines));
        } catch (IllegalArgumentException malformed) {
            throw new UserError("--lines: " + malformed.getMessage() + "; write line numbers as in 4,7-9");
        }
    }

    private Set<State> namedStates() {
        Set<State> named = EnumSet.noneOf(State.class);
        for (String word : String.join(",", states).split(",", -1)) {
            try {
                named.add(State.valueOf(
                        word.strip().toUpperCase(Locale.ROOT).replace('-', '_').replace("CANCELED", "CANCELLED")));
            } catch (IllegalArgumentException unknown) {
                throw new UserError("--state: there is no state `" + word + "`; choose from "
                        + Arrays.stream(State.values()).map(State::word).collect(Collectors.joining(", ")));
            }
        }
        return named;
    }
}
