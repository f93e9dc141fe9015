package taskfarm.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * One invocation of {@code srun}, {@code ssh} or the like, which lasts as long as the agents that it started.
 *
 * @param fallback given the end of a failed launcher's output, the launchers to try in its place
 */
record AgentLauncher(List<String> hosts, List<String> words, Function<String, List<AgentLauncher>> fallback) {
    /** One launcher for each host. Each runs the command with {@code --as HOST} appended. */
    static List<AgentLauncher> perHost(List<Grant> hosts, List<String> command, RemoteShell remoteShell) {
        List<AgentLauncher> launchers = new ArrayList<>();
        for (Grant grant : hosts) {
            List<String> named = concat(command, List.of("--as", grant.host()));
            launchers.add(new AgentLauncher(
                    List.of(grant.host()), remoteShell.wrap(grant.host(), named), output -> List.of()));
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
    interface RemoteShell {
        List<String> wrap(String host, List<String> command);
    }
}
