package taskfarm.batch;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import taskfarm.os.Notices;
import taskfarm.os.UserError;

/** A batch system to submit to. All text is raw. Each call may run one of the system's commands. */
public interface Backend {
    List<String> NAMES = List.of("slurm", "pbs", "torque", "sge", "lsf", "local");

    /** The system whose commands are on PATH; never {@code local}. */
    static Optional<Backend> detect(Map<String, String> environment) {
        BatchTools tools = new BatchTools(environment);
        // SLURM and Grid Engine both come with imitations of other systems' commands.
        if (tools.isOnPath("sbatch")) {
            return Optional.of(named("slurm", environment));
        }
        if (tools.isOnPath("bsub") && (environment.containsKey("LSF_ENVDIR") || !tools.isOnPath("qsub"))) {
            return Optional.of(named("lsf", environment));
        }
        return tools.isOnPath("qsub") ? Optional.of(named(ownerOfQsub(tools), environment)) : Optional.empty();
    }

    /** The commands on PATH that submit a job. With more than one, {@link #detect} has had a choice. */
    static List<String> submitCommands(Map<String, String> environment) {
        return Stream.of("sbatch", "qsub", "bsub")
                .filter(new BatchTools(environment)::isOnPath)
                .toList();
    }

    private static String ownerOfQsub(BatchTools tools) {
        ExternalCommand.Result version = tools.query("qstat", "--version");
        String said = version.stdout() + version.stderr();
        if (said.contains("pbs_version")) {
            return "pbs";
        }
        if (said.toLowerCase(Locale.ROOT).contains("version: ")) {
            return "torque";
        }
        return tools.environment().containsKey("SGE_ROOT") || tools.isOnPath("qconf") ? "sge" : "pbs";
    }

    /** One of {@link #NAMES}. Jobs are submitted with this environment. */
    static Backend named(String name, Map<String, String> environment) {
        BatchTools tools = new BatchTools(JobEnvironment.withoutRank(environment));
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "slurm" -> new SlurmBackend(tools);
            case "pbs" -> new PbsBackend(tools, false);
            case "torque" -> new PbsBackend(tools, true);
            case "sge" -> new GridEngineBackend(tools);
            case "lsf" -> new LsfBackend(tools);
            case "local" -> new LocalBackend(tools);
            default -> throw new UserError("--backend " + name + ": unknown; use one of " + String.join(", ", NAMES));
        };
    }

    String name();

    /**
     * The queue's nodes, as far as the system tells; empty where it has no such queue.
     *
     * @throws UserError where the system doesn't answer
     */
    List<NodeKind> nodes(String queue);

    /** Warnings for a request that the system may accept, but that won't give the jobs what they need. */
    default List<String> warnings(BatchRequest request) {
        return List.of();
    }

    /** The text of the batch script. */
    String script(BatchRequest request);

    /**
     * Writes the script to an absolute path, submits it and returns the job's id.
     *
     * @param after the id of a job that must first have ended, in whatever way; or empty
     * @throws UserError where the system refuses the job
     */
    String submit(BatchRequest request, String scriptPath, String after);

    BatchState state(String id);

    /** Keeps a queued job from starting, or lets it start again. Returns the system's complaint; empty for none. */
    String hold(String id, boolean held);

    /**
     * Asks the system to end the job, and returns at once; false where it failed to and the job may live on.
     *
     * @param notices gets a warning with the system's words in that case
     */
    boolean cancel(String id, Notices notices);
}
