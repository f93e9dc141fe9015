package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The batch options, but for {@code --wait} and {@code --dry-run}. Text is raw; empty and zero mean "not given".
 *
 * @param directives each a {@code --batch-option}
 * @param chain how many further allocations may follow the first
 * @param allocations how many may run at once, each with a chain of its own
 */
public record BatchSettings(
        String backend,
        int nodes,
        Duration walltime,
        String queue,
        String account,
        String jobName,
        List<String> directives,
        List<String> setup,
        int chain,
        int allocations) {
    private static final Pattern QUEUE = Pattern.compile("(?:^|\\s)-q\\s+(\\w[\\w.@-]*)(?!\\S)");
    /** To SLURM, -q is a quality of service. */
    private static final Pattern PARTITION =
            Pattern.compile("(?:^|\\s)(?:-p\\s*|--partition[=\\s]+)(\\w[\\w.,-]*)(?!\\S)");

    public BatchSettings {
        directives = List.copyOf(directives);
        setup = List.copyOf(setup);
    }

    /** Choices that leave the nodes and the walltime to be worked out. */
    public static BatchSettings of(String backend, List<String> setup) {
        return new BatchSettings(backend, 0, Duration.ZERO, "", "", "", List.of(), setup, 0, 0);
    }

    /** The choices as options of {@code scheduler submit}. */
    public List<String> words() {
        List<String> words = new ArrayList<>();
        add(words, "--backend", backend);
        add(words, "--nodes", nodes == 0 ? "" : Integer.toString(nodes));
        add(words, "--walltime", walltime.isZero() ? "" : formatExactly(walltime));
        add(words, "--queue", queue);
        add(words, "--account", account);
        add(words, "--job-name", jobName);
        directives.forEach(directive -> add(words, "--batch-option", directive));
        setup.forEach(line -> add(words, "--setup", line));
        add(words, "--chain", chain == 0 ? "" : Integer.toString(chain));
        add(words, "--allocations", allocations == 0 ? "" : Integer.toString(allocations));
        return words;
    }

    /** Takes the queue from a directive that names one. The directive wins, so the job must be sized for its nodes. */
    BatchSettings withQueueOfDirectives(String system) {
        Pattern option = system.equals("slurm") ? PARTITION : QUEUE;
        String named = directives.stream()
                .flatMap(directive -> option.matcher(directive).results())
                .map(found -> found.group(1))
                .reduce(queue, (earlier, later) -> later);
        return new BatchSettings(
                backend, nodes, walltime, named, account, jobName, directives, setup, chain, allocations);
    }

    /** How many allocations may run at once. */
    int lanes() {
        return Math.max(1, allocations);
    }

    /** How many there may be in all. */
    public int batchJobs() {
        return lanes() * (chain + 1);
    }

    static String formatExactly(Duration duration) {
        if (duration.toMillisPart() != 0) {
            return duration.toMillis() + "ms";
        }
        return duration.toSecondsPart() == 0 ? duration.toMinutes() + "m" : duration.toSeconds() + "s";
    }

    /** Whether a directive holds a word that starts with a match of this pattern. */
    boolean mentions(String pattern) {
        return directives.stream().anyMatch(directive -> directive.matches("(.*[\\s,:])?(" + pattern + ").*"));
    }

    private static void add(List<String> words, String option, String value) {
        if (!value.isEmpty()) {
            words.add(option + "=" + value);
        }
    }
}
