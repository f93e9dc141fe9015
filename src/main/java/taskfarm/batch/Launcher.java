package taskfarm.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * One run of {@code srun}, {@code ssh} or their kin, which lasts as long as the agents that it started.
 *
 * @param instead given the end of a failed launcher's output, the launchers to try in its place
 */
record Launcher(List<String> hosts, List<String> words, Function<String, List<Launcher>> instead) {
    /** For each host, the words that {@code spelling} makes of it and of the command that names it. */
    static List<Launcher> forEach(List<Grant> hosts, List<String> command, Spelling spelling) {
        List<Launcher> launchers = new ArrayList<>();
        for (Grant grant : hosts) {
            List<String> named = concat(command, List.of("--as", grant.host()));
            launchers.add(new Launcher(List.of(grant.host()), spelling.spell(grant.host(), named), said -> List.of()));
        }
        return launchers;
    }

    static List<String> concat(List<String> first, List<String> second) {
        List<String> words = new ArrayList<>(first);
        words.addAll(second);
        return words;
    }

    /** How a system runs a command on one host. */
    @FunctionalInterface
    interface Spelling {
        List<String> spell(String host, List<String> command);
    }
}
