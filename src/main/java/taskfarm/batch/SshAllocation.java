package taskfarm.batch;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import taskfarm.os.StderrSink;

/** Hosts that the user names, reached with the system's {@code ssh} and so with the user's own configuration. */
record SshAllocation(Map<String, String> environment, String thisHost, List<Grant> grants) implements Allocation {
    private static final List<String> SSH = List.of(
            "ssh", "-n", "-T", "-x", "-o", "BatchMode=yes", "-o", "ConnectTimeout=60", "-o", "ControlPersist=no", "--");

    @Override
    public String id() {
        return "";
    }

    @Override
    public String system() {
        return "";
    }

    @Override
    public boolean requeued() {
        return false;
    }

    @Override
    public Optional<Grant> here() {
        return Grant.find(grants, thisHost)
                .or(() -> Grant.find(grants, "localhost"))
                .or(() -> Grant.find(grants, "127.0.0.1"));
    }

    @Override
    public AgentLaunchers startAgents(
            List<Grant> hosts, List<String> command, StderrSink stderr, AgentLaunchers.Listener onExit) {
        AgentLauncher.RemoteShell remoteShell = (host, words) ->
                AgentLauncher.concat(AgentLauncher.concat(SSH, List.of(host)), ShellWords.throughRemoteShell(words));
        return new AgentLaunchers(new BatchTools(environment), stderr, onExit)
                .launch(() -> AgentLauncher.perHost(hosts, command, remoteShell));
    }
}
