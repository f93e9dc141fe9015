package taskfarm.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.Notices;
import taskfarm.os.UserError;

/** Submits to Grid Engine, which grants slots, not nodes. */
record GridEngineBackend(BatchTools tools) implements Backend {
    private static final int MAX_NAME = 200;
    private static final String REMEDY = "name a parallel environment yourself, as in --batch-option '-pe mpi 64'";

    /**
     * Grid Engine ends a job with KILL. Its only warning is USR2 (and USR1 before it suspends one) to the whole process
     * group, and either kills a JVM. So the command runs in a group of its own, and gets TERM instead.
     */
    private static final String SIGNAL_WRAPPER = """
            set -m
            exec %s &
            farm=$!
            set +m
            trap 'kill -TERM $farm' USR2 TERM
            trap : USR1
            while wait $farm; status=$?; kill -0 $farm 2>/dev/null; do :; done
            # To Grid Engine 99 means "run me again", and 100 "hold me".
            exit $((status == 99 || status == 100 ? 1 : status))
            """;

    @Override
    public String name() {
        return "sge";
    }

    @Override
    public List<NodeKind> nodes(String queue) {
        return GridEngineNodes.of(tools, queue);
    }

    @Override
    public List<String> warnings(BatchRequest request) {
        return request.gpuWarning();
    }

    @Override
    public String script(BatchRequest request) {
        BatchScript script = new BatchScript("#$", request)
                .directive("-N " + BatchScript.plainName(request, MAX_NAME))
                .verbatimDirective("-q", "--queue", request.queue())
                .verbatimDirective("-A", "--account", request.account());
        if (!request.mentions("-pe\\s")) {
            int slots = request.nodes() * NodeKind.cpusPerNode(request, this);
            if (slots > 1) {
                script.directive("-pe " + parallelEnvironment(request.nodes()) + " " + slots);
            }
        }
        return script.directiveIf(!request.walltime().isZero(), "-l h_rt=" + ClockTime.format(request.walltime()))
                .directive("-S /bin/bash")
                .directive("-V")
                .directive("-notify")
                .directive("-j y")
                .directive("-o " + (BatchScript.isPlain(request.output()) ? request.output() : "/dev/null"))
                .restoreEnvironment(tools.environment())
                .endWith(SIGNAL_WRAPPER.replace("%s", ShellWords.asciiJoin(request.command())));
    }

    /**
     * Each site names its own parallel environments. For one node this picks the first that keeps to a single host, and
     * otherwise the first that allows qrsh.
     */
    private String parallelEnvironment(int nodes) {
        String spanning = "";
        for (String name : tools.queryOrFail(REMEDY, "qconf", "-spl").lines().toList()) {
            String settings = tools.queryOrFail(REMEDY, "qconf", "-sp", name);
            boolean oneHost = settings.contains("$pe_slots");
            if (oneHost && nodes == 1) {
                return name;
            }
            if (!oneHost && spanning.isEmpty() && settings.matches("(?si).*control_slaves\\s+TRUE.*")) {
                spanning = name;
            }
        }
        if (spanning.isEmpty()) {
            throw new UserError("Grid Engine lists no parallel environment with control_slaves; " + REMEDY);
        }
        return spanning;
    }

    @Override
    public String submit(BatchRequest request, String scriptPath, String after) {
        String script = script(request);
        BatchScript.save(script, scriptPath);
        List<String> words = new ArrayList<>(List.of("qsub", "-terse"));
        if (!after.isEmpty()) {
            words.addAll(List.of("-hold_jid", after));
        }
        return tools.submit(words, request.directory(), script, "^(\\d+)$");
    }

    @Override
    public BatchState state(String id) {
        ExternalCommand.Result listed = tools.query("qstat", "-s", "prs");
        Matcher row = Pattern.compile("(?m)^\\s*" + Pattern.quote(id) + "(?:\\s+\\S+){3}\\s+(\\S+)")
                .matcher(listed.stdout());
        if (row.find() && !row.group(1).contains("q")) {
            return row.group(1).matches(".*[sST].*") ? new BatchState.Suspended() : new BatchState.Running(0);
        }
        ExternalCommand.Result shown = tools.query("qstat", "-j", id);
        if (shown.succeeded() && row.find(0)) {
            String reason = field(shown.stdout(), "error reason\\s+\\d+:");
            return new BatchState.Queued(reason.isEmpty() ? field(shown.stdout(), "scheduling info:") : reason);
        }
        if (shown.complaint().contains("do not exist")) {
            return ended(tools.query("qacct", "-j", id).stdout());
        }
        return new BatchState.Unknown(shown.succeeded() ? "qstat doesn't list job " + id : shown.complaint());
    }

    /** Accounting lags, and its records of a qrsh look like that of the script, so no status is taken from it. */
    private static BatchState ended(String accounting) {
        Matcher failure = Pattern.compile("(?m)^failed +([1-9].*)").matcher(accounting);
        return new BatchState.Ended(
                failure.find() ? "failed " + failure.group(1).strip() : "ended", OptionalInt.empty());
    }

    private static String field(String listing, String name) {
        Matcher line = Pattern.compile("(?m)^" + name + " +(.*)").matcher(listing);
        return line.find() ? line.group(1).strip() : "";
    }

    @Override
    public String hold(String id, boolean held) {
        return BatchTools.refusal(tools.query(held ? "qhold" : "qrls", id));
    }

    @Override
    public boolean cancel(String id, Notices notices) {
        return BatchTools.cancelled(tools.query("qdel", id), this, id, notices);
    }
}
