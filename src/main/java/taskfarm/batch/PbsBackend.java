package taskfarm.batch;

import static taskfarm.batch.BatchVariables.text;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.Notices;
import taskfarm.os.Units;

/** Submits to OpenPBS and PBS Professional, or to Torque. Both end a job with TERM, and KILL a little later. */
final class PbsBackend implements Backend {
    /** Older releases refuse a longer job name. */
    private static final int MAX_NAME = 15;

    private static final String SHAPE_DIRECTIVE = "(-l|\\S*,)?(select|nodes|procs)=";
    /** Releases before 19 refuse a job that names {@code tolerate_node_failures}. */
    private static final Pattern TOO_OLD_TO_TOLERATE = Pattern.compile("pbs_version = (?:PBSPro_)?1[0-8]\\.");

    private static final Pattern PREDECESSOR = Pattern.compile("(?:^|,)afterany:(\\d+[^@,:]*)");

    private final BatchTools tools;
    private final boolean torque;
    /**
     * Cached, since each batch job of a chain gets its own script, and a large site takes seconds to list its nodes.
     */
    private final Map<String, PbsQueue> queues = new HashMap<>();

    PbsBackend(BatchTools tools, boolean torque) {
        this.tools = tools;
        this.torque = torque;
    }

    @Override
    public String name() {
        return torque ? "torque" : "pbs";
    }

    @Override
    public List<NodeKind> nodes(String queue) {
        return queue(queue).kinds();
    }

    private PbsQueue queue(String name) {
        return queues.computeIfAbsent(name, unasked -> new PbsQueue(tools, name, shape(2, 64, 0, 0)));
    }

    @Override
    public List<String> warnings(BatchRequest request) {
        if (request.mentions(SHAPE_DIRECTIVE) || request.cpusPerNode() > 0) {
            return request.gpuWarning();
        }
        List<String> warnings = new ArrayList<>(node(request).gpus() == 0 ? request.gpuWarning() : List.of());
        int granted = nodes(request.queue()).stream()
                .filter(kind -> kind.cpus() >= node(request).cpus())
                .filter(request.needs()::fit)
                .filter(kind ->
                        !request.lacksGpus() || kind.gpus() >= node(request).gpus())
                .mapToInt(NodeKind::count)
                .sum();
        if (granted > 0 && request.nodes() > granted) {
            warnings.add("--nodes " + request.nodes() + ": the queue seems to grant only "
                    + Units.count(granted, "such node") + ", and the job may never start; give fewer");
        }
        return warnings;
    }

    @Override
    public String script(BatchRequest request) {
        BatchScript script =
                new BatchScript("#PBS", request).directive("-N " + BatchScript.plainName(request, MAX_NAME));
        if (!request.mentions(SHAPE_DIRECTIVE)) {
            script.directive(shape(request));
            script.directiveIf(!torque && !request.mentions("\\S*place="), "-l place=scatter");
        }
        return script.directiveIf(!request.walltime().isZero(), "-l walltime=" + ClockTime.format(request.walltime()))
                .verbatimDirective("-q", "--queue", request.queue())
                .verbatimDirective("-A", "--account", request.account())
                .directiveIf(canOutliveANode(request), "-W tolerate_node_failures=all")
                .directive("-S /bin/bash")
                .directive("-V")
                .directive("-j oe")
                .directive("-o " + pbsOutputFile(request))
                .withSavedVariables()
                .restoreEnvironment(tools.environment())
                .exec();
    }

    private NodeKind node(BatchRequest request) {
        return NodeKind.usual(nodes(request.queue()), request.needs());
    }

    /** PBS grants only the memory and GPUs that are named, so where jobs need any, the node's are asked for. */
    private String shape(BatchRequest request) {
        if (request.cpusPerNode() > 0) {
            return shape(request.nodes(), request.cpusPerNode(), 0, 0);
        }
        NodeKind node = node(request);
        PbsQueue queue = queue(request.queue());
        boolean lacksMemory = request.needs().memory() > 0 && !request.mentions("(-l|\\S*,)?mem=");
        return shape(
                request.nodes(),
                node.cpus(),
                lacksMemory ? queue.share("mem", node.memory(), request.nodes()) : 0,
                request.lacksGpus() ? queue.share("ngpus", node.gpus(), request.nodes()) : 0);
    }

    private String shape(int nodes, int cpus, long memory, long gpus) {
        if (torque) {
            return "-l nodes=" + nodes + ":ppn=" + cpus + (gpus == 0 ? "" : ":gpus=" + gpus);
        }
        return "-l select=" + nodes + ":ncpus=" + cpus + ":mpiprocs=" + cpus
                + (memory >> 20 == 0 ? "" : ":mem=" + (memory >> 20) + "mb")
                + (gpus == 0 ? "" : ":ngpus=" + gpus);
    }

    private boolean canOutliveANode(BatchRequest request) {
        return !torque
                && (request.nodes() > 1 || request.mentions(SHAPE_DIRECTIVE))
                && !request.mentions("\\S*tolerate_node_failures=")
                && !TOO_OLD_TO_TOLERATE
                        .matcher(tools.query("qstat", "--version").stdout())
                        .find();
    }

    /**
     * The file for PBS's own {@code -o}. PBS replaces it when the job ends, with what agents on other hosts have
     * printed. By default it would be in the launch directory, against which a relative name is also resolved.
     */
    private static String pbsOutputFile(BatchRequest request) {
        String path = request.output() + ".pbs";
        String launch = request.directory() + "/";
        if (!BatchScript.isPlain(path) && path.startsWith(launch)) {
            path = "./" + path.substring(launch.length());
        }
        return BatchScript.isPlain(path) ? path : "/dev/null";
    }

    @Override
    public String submit(BatchRequest request, String scriptPath, String after) {
        String script = script(request);
        BatchScript.saveVariables(request, tools.environment());
        BatchScript.save(script, scriptPath);
        List<String> words = new ArrayList<>(List.of("qsub"));
        // PBS rejects, or holds for good, a job that waits for one that it has forgotten.
        if (!after.isEmpty() && !(state(after) instanceof BatchState.Ended)) {
            words.addAll(List.of("-W", "depend=afterany:" + after));
        }
        // With another prefix, qsub would pass over every directive.
        return tools.without(List.of("PBS_DPREFIX")).submit(words, request.directory(), script, "^(\\d+(?:\\.\\S+)?)$");
    }

    /**
     * OpenPBS releases a dependent job when its predecessor has run, but not when the predecessor is deleted from the
     * queue, and only an administrator can then lift the hold. The job is queried a second time to tell such a hold
     * from a release that was under way.
     */
    @Override
    public BatchState state(String id) {
        JobStatus first = queryJob(id);
        String awaited = first.awaited();
        if (awaited.isEmpty() || torque || !(queryJob(awaited).state() instanceof BatchState.Ended)) {
            return first.state();
        }
        JobStatus second = queryJob(id);
        return second.awaited().equals(awaited)
                ? new BatchState.Queued("PBS holds it for " + awaited + ", which was deleted before it ran", true)
                : second.state();
    }

    /** @param awaited the job for whose end it is held; or empty */
    private record JobStatus(BatchState state, String awaited) {}

    private JobStatus queryJob(String id) {
        ExternalCommand.Result shown = tools.query("qstat", "-f", id);
        boolean finished = shown.stderr().contains("Job has finished");
        if (finished) {
            shown = tools.query("qstat", "-x", "-f", id);
        }
        Map<String, String> job = PbsAttributes.attributes(shown.stdout());
        BatchState state =
                switch (text(job, "job_state")) {
                    case "" ->
                        finished || shown.stderr().contains("Unknown Job Id")
                                ? BatchState.Ended.forgotten()
                                : new BatchState.Unknown(shown.complaint());
                    case "Q", "W", "T", "M" -> new BatchState.Queued(text(job, "comment"));
                    case "H" -> new BatchState.Queued(job.getOrDefault("comment", "held"));
                    case "F", "C", "X" -> ended(text(job, torque ? "exit_status" : "Exit_status"));
                    case "S", "U" -> new BatchState.Suspended();
                    case "R" -> new BatchState.Running(PbsAttributes.starts(job, torque));
                    default -> new BatchState.Running(0);
                };
        Matcher predecessor = PREDECESSOR.matcher(text(job, "depend"));
        return new JobStatus(
                state, text(job, "job_state").equals("H") && predecessor.find() ? predecessor.group(1) : "");
    }

    /** A negative status is PBS's own reason, and one from 256 is a signal. */
    private static BatchState ended(String status) {
        int number = BatchVariables.number(status);
        if (number >= 0 && number < 256) {
            return BatchState.Ended.exited(number);
        }
        String how = status.isEmpty() ? "deleted before it ran" : "ended by PBS with status " + status;
        return new BatchState.Ended(how, OptionalInt.empty());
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
