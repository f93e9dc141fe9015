package taskfarm.batch;

import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import taskfarm.os.Notices;
import taskfarm.os.UserError;

/**
 * Runs the script on this host, detached from the terminal. An id is {@code PID.START@HOST}: the start time tells the
 * process from a later one with its pid, and no other host can see it. Nothing keeps its exit status.
 */
record LocalBackend(BatchTools tools) implements Backend {
    private static final String WAITING = "scheduler-waiting";

    /** Defines {@code id PID}, which prints the id of a process that is alive. */
    private static final String ID = """
            id() { local stat; read -r stat </proc/$1/stat && set -- $1 ${stat##*) } && [[ $2 != Z ]] &&
                echo "$1.${21}@$(uname -n)"; } 2>/dev/null
            """;

    /** A script whose arguments are the batch script and the id of the job to wait for. */
    private static final String DETACH = ID + """
            id $$
            exec </dev/null &>/dev/null
            while [[ $2 && $(id "${2%%.*}") == "$2" ]]; do sleep 0.2; done
            exec /bin/bash "$1"
            """;

    private static final String QUERY_STATE = ID + """
            if [[ ${1#*@} != "$(uname -n)" ]]; then echo elsewhere
            elif [[ $(id "${1%%.*}") != "$1" ]]; then echo ended
            elif grep -qzx "$2" "/proc/${1%%.*}/cmdline"; then echo waiting
            else echo running; fi
            """;

    private static final String HOLD = ID + """
            [[ $(id "${1%%.*}") != "$1" ]] || kill "-$2" "${1%%.*}"
            """;

    @Override
    public String name() {
        return "local";
    }

    @Override
    public List<NodeKind> nodes(String queue) {
        return List.of(new NodeKind(0, Runtime.getRuntime().availableProcessors(), 0, 0, Duration.ZERO));
    }

    @Override
    public String script(BatchRequest request) {
        if (request.nodes() > 1
                || !(request.queue() + request.account()).isEmpty()
                || !request.directives().isEmpty()) {
            throw new UserError("--backend local: runs on this host alone; leave out --nodes, --queue, --account and"
                    + " --batch-option");
        }
        return new BatchScript("#", request).exec();
    }

    @Override
    public String submit(BatchRequest request, String scriptPath, String after) {
        String folder = BatchScript.save(script(request), scriptPath);
        // The pipe to cat keeps our child alive until the id has been printed.
        String start = "setsid --fork bash --norc -c \"$@\" 2>&1 | cat";
        List<String> words = List.of("bash", "--norc", "-c", start, "bash", DETACH, WAITING, scriptPath, after);
        return tools.submit(words, folder, "", "^(\\d+\\.\\d+@\\S+)$");
    }

    @Override
    public BatchState state(String id) {
        ExternalCommand.Result seen = tools.query("bash", "--norc", "-c", QUERY_STATE, "bash", id, WAITING);
        return switch (seen.stdout().strip()) {
            case "waiting" -> new BatchState.Queued("waits for an earlier run");
            case "running" -> new BatchState.Running(0);
            case "ended" -> new BatchState.Ended("ended", OptionalInt.empty());
            case "elsewhere" -> new BatchState.Unknown("it was started on " + id.substring(id.indexOf('@') + 1));
            default -> new BatchState.Unknown(seen.complaint());
        };
    }

    @Override
    public String hold(String id, boolean held) {
        return BatchTools.refusal(tools.query("bash", "--norc", "-c", HOLD, "bash", id, held ? "STOP" : "CONT"));
    }

    @Override
    public boolean cancel(String id, Notices notices) {
        BatchState state = state(id);
        if (state instanceof BatchState.Queued || state instanceof BatchState.Running) {
            ProcessHandle.of(Long.parseLong(id.substring(0, id.indexOf('.')))).ifPresent(ProcessHandle::destroy);
            hold(id, false); // A stopped process takes no TERM.
        } else if (state instanceof BatchState.Unknown unknown) {
            notices.warn("can't cancel job " + id + ": " + unknown.why());
        }
        return !(state instanceof BatchState.Unknown);
    }
}
