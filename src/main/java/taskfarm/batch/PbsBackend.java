package taskfarm.batch;

import static taskfarm.batch.BatchVariables.text;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** Submits to OpenPBS and PBS Professional, or to Torque. Both end a job with TERM, and KILL a little later. */
record PbsBackend(Tools tools, boolean torque) implements Backend {
    /** Older releases take no more. */
    private static final int MAX_NAME = 15;

    @Override
    public String name() {
        return torque ? "torque" : "pbs";
    }

    @Override
    public List<NodeKind> nodes(String queue) {
        String cpus = "^\\s+(?:np|resources_available\\.ncpus) = (\\d+)";
        return NodeKind.withCpus(tools.usualCpus(shape(2, 64), cpus, "pbsnodes", "-a"));
    }

    @Override
    public String script(BatchRequest request) {
        BatchScript script =
                new BatchScript("#PBS", request).directive("-N " + BatchScript.plainName(request, MAX_NAME));
        if (!request.mentions("(-l|\\S*,)?(select|nodes|procs)=")) {
            int cpus = BatchScript.cpusPerNode(request, this);
            script.directive(shape(request.nodes(), cpus));
            script.directiveIf(!torque && !request.mentions("\\S*place="), "-l place=scatter");
        }
        // PBS replaces this file when the job ends, with what agents on other hosts have printed.
        return script.directiveIf(!request.walltime().isZero(), "-l walltime=" + ClockTime.format(request.walltime()))
                .named("-q", "--queue", request.queue())
                .named("-A", "--account", request.account())
                .directive("-S /bin/bash")
                .directive("-V")
                .directive("-j oe")
                .directiveIf(BatchScript.isPlain(request.output()), "-o " + request.output() + ".pbs")
                .exec();
    }

    private String shape(int nodes, int cpus) {
        return torque
                ? "-l nodes=" + nodes + ":ppn=" + cpus
                : "-l select=" + nodes + ":ncpus=" + cpus + ":mpiprocs=" + cpus;
    }

    @Override
    public String submit(BatchRequest request, String scriptPath, String after) {
        String script = script(request);
        String folder = BatchScript.save(script, scriptPath);
        List<String> words = new ArrayList<>(List.of("qsub"));
        // PBS rejects, or holds for good, a job that waits for one that it has forgotten.
        if (!after.isEmpty() && !(state(after) instanceof BatchState.Ended)) {
            words.addAll(List.of("-W", "depend=afterany:" + after));
        }
        // With another prefix, qsub would pass over every directive.
        return tools.without(List.of("PBS_DPREFIX")).submit(words, folder, script, "^(\\d+(?:\\.\\S+)?)$");
    }

    @Override
    public BatchState state(String id) {
        ExternalCommand.Result shown = tools.ask("qstat", "-f", id);
        boolean finished = shown.stderr().contains("Job has finished");
        if (finished) {
            shown = tools.ask("qstat", "-x", "-f", id);
        }
        Map<String, String> job = PbsStatus.attributes(shown.stdout());
        return switch (text(job, "job_state")) {
            case "" ->
                finished || shown.stderr().contains("Unknown Job Id")
                        ? BatchState.Ended.forgotten()
                        : new BatchState.Unknown(shown.complaint());
            case "Q", "W", "T", "M" -> new BatchState.Queued(text(job, "comment"));
            case "H" -> new BatchState.Queued(job.getOrDefault("comment", "held"));
            case "F", "C", "X" -> ended(text(job, torque ? "exit_status" : "Exit_status"));
            default -> new BatchState.Running();
        };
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
    public boolean cancel(String id, Consumer<String> notes) {
        return Tools.cancelled(tools.ask("qdel", id), this, id, notes);
    }
}
