package taskfarm.job;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Glob;
import taskfarm.os.Shell;
import taskfarm.os.UserError;

/**
 * The jobs that a command is about. Its parts narrow each other, and one that is null selects all.
 *
 * @param name a glob for {@code name=}
 * @param matching a raw regular expression for the job's line, its reason or its kept stderr
 */
public record Selection(
        @Nullable Ranges lines,
        @Nullable String name,
        @Nullable Set<State> states,
        @Nullable String matching) {
    public static final Selection ALL = new Selection(null, null, null, null);

    public boolean isAll() {
        return lines == null && name == null && states == null && matching == null;
    }

    /** Whether a job passes all but {@link #matching}, which costs more to test. */
    public boolean admits(Job job, State state) {
        return (lines == null || lines.contains(job.line()))
                && (name == null
                        || (!job.needs().name().isEmpty()
                                && Glob.matches(name, job.needs().name())))
                && (states == null || states.contains(state));
    }

    /** As options of a command. */
    public List<String> words() {
        List<String> words = new ArrayList<>();
        if (lines != null) {
            words.addAll(List.of("--lines", lines.toString()));
        }
        if (name != null) {
            words.add("--name=" + name);
        }
        if (State.unsuccessful().equals(states)) {
            words.add("--failed");
        } else if (states != null) {
            words.addAll(
                    List.of("--state", states.stream().sorted().map(State::word).collect(Collectors.joining(","))));
        }
        if (matching != null) {
            words.add("--matching=" + matching);
        }
        return words;
    }

    public UserError matchesNothing(String jobFile) {
        return new UserError(jobFile + ": no job matches "
                + (states != null && states.isEmpty() ? "both --failed and that --state" : Shell.join(words()))
                + ", and nothing was changed; `scheduler results` lists the jobs with their lines and states");
    }
}
