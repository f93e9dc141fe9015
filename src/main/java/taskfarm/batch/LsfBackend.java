package taskfarm.batch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import taskfarm.os.Notices;

/** Submits to LSF. */
record LsfBackend(BatchTools tools) implements Backend {
    private static final int MAX_NAME = 200;

    @Override
    public String name() {
        return "lsf";
    }

    @Override
    public List<NodeKind> nodes(String queue) {
        return tools.nodeKinds("-n 128", LsfBackend::hosts, "bhosts", "-w");
    }

    /** The second column is a host's status, and the fourth, MAX, its slots. */
    private static List<NodeKind> hosts(String listing) {
        return Pattern.compile("(?m)^\\S+ +(\\S+) +\\S+ +(\\d{1,9}) ")
                .matcher(listing)
                .results()
                .map(host -> NodeKind.ofOneNode(
                        !host.group(1).matches("unavail|unreach|closed_Adm"),
                        Integer.parseInt(host.group(2)),
                        0,
                        0,
                        Duration.ZERO))
                .toList();
    }

    @Override
    public List<String> warnings(BatchRequest request) {
        return request.gpuWarning();
    }

    @Override
    public String script(BatchRequest request) {
        BatchScript script =
                new BatchScript("#BSUB", request).directive("-J " + BatchScript.plainName(request, MAX_NAME));
        if (!request.mentions("-n\\s|-nnodes\\s")) {
            int cpus = NodeKind.cpusPerNode(request, this);
            script.directive("-n " + request.nodes() * cpus);
            script.directiveIf(!request.mentions("\\S*span\\["), "-R \"span[ptile=" + cpus + "]\"");
        }
        long minutes = (request.walltime().toMillis() + 59_999) / 60_000;
        // At the limit LSF sends USR2, which a JVM doesn't survive; the warning lets the farm stop first.
        return script.directiveIf(minutes > 0 && !request.mentions("-W\\s"), "-W " + minutes)
                .directiveIf(minutes > 2 && !request.mentions("-w[at]\\s"), "-wa TERM -wt 1")
                .verbatimDirective("-q", "--queue", request.queue())
                .verbatimDirective("-P", "--account", request.account())
                .directive("-o " + (BatchScript.isPlain(request.output()) ? request.output() : "/dev/null"))
                .restoreEnvironment(tools.environment())
                .exec();
    }

    /** bsub reads directives only from a script on its stdin. */
    @Override
    public String submit(BatchRequest request, String scriptPath, String after) {
        String script = script(request);
        BatchScript.save(script, scriptPath);
        List<String> words = new ArrayList<>(List.of("bsub"));
        if (!after.isEmpty() && !(state(after) instanceof BatchState.Ended)) {
            words.addAll(List.of("-w", "ended(" + after + ")"));
        }
        // These hide the line with the id, send it to stderr, or make bsub wait for the job.
        return tools.without(List.of("BSUB_QUIET", "BSUB_STDERR", "BSUB_BLOCK"))
                .submit(words, request.directory(), script, "^Job <(\\d+)> is submitted");
    }

    @Override
    public BatchState state(String id) {
        ExternalCommand.Result shown =
                tools.query("bjobs", "-noheader", "-o", "stat exit_code exit_reason pend_reason delimiter='|'", id);
        String[] fields = shown.stdout().strip().split("\\s*\\|\\s*", 4);
        if (fields.length < 4) {
            return shown.complaint().contains("Job <" + id + "> is not found")
                    ? BatchState.Ended.forgotten()
                    : new BatchState.Unknown(shown.complaint());
        }
        return switch (fields[0]) {
            case "PEND", "PSUSP", "WAIT", "PROV" -> new BatchState.Queued(fields[3].equals("-") ? "" : fields[3]);
            case "RUN" -> new BatchState.Running(0);
            case "USUSP", "SSUSP" -> new BatchState.Suspended();
            // A site can have other statuses than 0 count as DONE.
            case "DONE" -> BatchState.Ended.exited(Math.max(0, BatchVariables.number(fields[1])));
            case "EXIT", "ZOMBI" -> failed(BatchVariables.number(fields[1]), fields[2]);
            default -> new BatchState.Unknown("LSF gives the state " + fields[0]);
        };
    }

    private static BatchState failed(int status, String reason) {
        if (reason.startsWith("TERM_")) {
            return new BatchState.Ended(reason, OptionalInt.empty());
        }
        return status > 0 ? BatchState.Ended.exited(status) : new BatchState.Ended("failed", OptionalInt.empty());
    }

    @Override
    public String hold(String id, boolean held) {
        return BatchTools.refusal(tools.query(held ? "bstop" : "bresume", id));
    }

    @Override
    public boolean cancel(String id, Notices notices) {
        return BatchTools.cancelled(tools.query("bkill", id), this, id, notices);
    }
}
