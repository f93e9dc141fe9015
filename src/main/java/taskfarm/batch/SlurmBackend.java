package taskfarm.batch;

import static taskfarm.batch.SlurmAllocation.CLUSTERS;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Notices;

/** Submits to SLURM. An id is {@code NUMBER}, or {@code NUMBER;CLUSTER} for a job on another cluster. */
final class SlurmBackend implements Backend {
    private static final Set<String> WAITING =
            Set.of("PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT", "EXPEDITING");
    private static final Set<String> EXITED = Set.of("COMPLETED", "FAILED");
    private static final Set<String> STOPPED =
            Set.of("CANCELLED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY");

    private static final String NO_OOM_KILL_STEP = "--oom-kill-step=0";

    private final BatchTools tools;
    /** Cached, since each batch job of a chain gets its own script, and the answer is the same for all. */
    private final Map<String, Optional<String>> cappedMemory = new HashMap<>();

    private @Nullable Boolean knowsOomKillStep;

    SlurmBackend(BatchTools tools) {
        this.tools = tools;
    }

    @Override
    public String name() {
        return "slurm";
    }

    @Override
    public List<NodeKind> nodes(String queue) {
        return partition(queue).kinds();
    }

    /** Of several clusters, among which sbatch chooses, the first stands for all. */
    private SlurmPartition partition(String queue) {
        Map<String, String> environment = tools.environment();
        String named = environment.getOrDefault("SBATCH_CLUSTERS", environment.getOrDefault(CLUSTERS, ""));
        String first = named.split(",", 2)[0];
        boolean local = first.isEmpty() || first.equals("all");
        return new SlurmPartition(local ? tools.without(List.of(CLUSTERS)) : tools.with(CLUSTERS, first), queue);
    }

    @Override
    public String script(BatchRequest request) {
        boolean shaped = request.mentions("--ntasks|-n|--cpus-per|-c|--oversubscribe|-s|--exclusive");
        boolean whole = !shaped && request.cpusPerNode() == 0;
        String memory = shaped || request.mentions("--mem") ? "" : memory(request, whole);
        String name = request.jobName().isEmpty() ? "scheduler" : request.jobName();
        return new BatchScript("#SBATCH", request)
                .directive("--job-name=" + quote(name.replaceAll("[\\x00-\\x1f]", " ")))
                .directive("--nodes=" + request.nodes())
                .directiveIf(whole, "--exclusive")
                .directiveIf(!memory.isEmpty(), memory)
                .directiveIf(!shaped && !whole, "--ntasks-per-node=" + request.cpusPerNode())
                .directiveIf(!request.walltime().isZero(), "--time=" + ClockTime.format(request.walltime()))
                .directiveIf(!request.queue().isEmpty(), "--partition=" + quote(request.queue()))
                .directiveIf(!request.account().isEmpty(), "--account=" + quote(request.account()))
                .directive("--no-kill")
                .directiveIf(knowsOomKillStep(), NO_OOM_KILL_STEP)
                .directive("--open-mode=append")
                .directive("--output=" + quote(outputPattern(request.output())))
                .exec();
    }

    /**
     * The memory option. It asks for all that the site allows, except that part of a node gets the site's default where
     * there is no cap.
     */
    private String memory(BatchRequest request, boolean whole) {
        String shape = request.queue() + " " + request.cpusPerNode() + " " + request.needs();
        return cappedMemory
                .computeIfAbsent(shape, unasked -> partition(request.queue()).cappedMemory(request))
                .orElse(whole ? "--mem=0" : "");
    }

    /** From 24.11 a site can have the whole batch script killed when one of its processes runs out of memory. */
    private boolean knowsOomKillStep() {
        if (knowsOomKillStep == null) {
            // Options are read in their order, and --version ends sbatch before it submits anything.
            knowsOomKillStep =
                    tools.query("sbatch", NO_OOM_KILL_STEP, "--version").succeeded();
        }
        return knowsOomKillStep;
    }

    /**
     * The pattern for {@code --output}, the file in which SLURM says why it ended a job. SLURM drops backslashes from a
     * pattern, and then expands nothing in it.
     */
    private static String outputPattern(String path) {
        return path.chars().anyMatch(c -> c < ' ' || c == '\\') ? "/dev/null" : path.replace("%", "%%");
    }

    /** In a directive a backslash escapes the next character, within any quotes. */
    private static String quote(String value) {
        return BatchScript.isPlain(value) ? value : '"' + value.replaceAll("[\\\\\"]", "\\\\$0") + '"';
    }

    @Override
    public String submit(BatchRequest request, String scriptPath, String after) {
        BatchScript.save(script(request), scriptPath);
        List<String> words = new ArrayList<>(List.of("sbatch", "--parsable"));
        if (!after.isEmpty()) {
            words.add("--dependency=afterany:" + number(after));
            cluster(after).ifPresent(name -> words.add("--clusters=" + name));
        }
        words.add(scriptPath);
        return new BatchTools(environmentFor(request)).submit(words, request.directory(), "", "^(\\d+(?:;\\S+)?)$");
    }

    /** SBATCH_ variables would win over the script's lines, and those of the job that we are in would leak. */
    private Map<String, String> environmentFor(BatchRequest request) {
        Map<String, String> environment = new HashMap<>(tools.environment());
        if (environment.containsKey("SLURM_JOB_ID")) {
            environment.keySet().removeIf(name -> name.matches("SLURMD?_(?!CONF|CLUSTERS|JWT).*|SRUN_CPUS_PER_TASK"));
        }
        String overridden = "SBATCH_(JOB_NAME|OUTPUT|ERROR|OPEN_MODE|WAIT|NO_KILL|ARRAY_INX"
                + (request.walltime().isZero() ? "" : "|TIMELIMIT")
                + (request.queue().isEmpty() ? "" : "|PARTITION")
                + (request.account().isEmpty() ? "" : "|ACCOUNT") + ")";
        environment.keySet().removeIf(name -> name.matches(overridden));
        // Some sites set this to NONE for everybody. What a list in it sets is kept.
        String export = environment.remove("SBATCH_EXPORT");
        if (export != null && !request.mentions("--export[=\\s]")) {
            environment.put("SBATCH_EXPORT", "ALL" + ("," + export).replaceAll("(?i),(ALL|NONE|NIL|)(?=,|$)", ""));
        }
        return environment;
    }

    @Override
    public BatchState state(String id) {
        ExternalCommand.Result shown = query(id, "scontrol", "show", "job", number(id));
        Matcher state =
                Pattern.compile("(?m)^\\s+JobState=(\\w+) Reason=(\\S+)").matcher(shown.stdout());
        if (shown.succeeded() && state.find()) {
            return state(state.group(1), state.group(2), shown.stdout());
        }
        if (!shown.complaint().contains("Invalid job id")) {
            return new BatchState.Unknown(shown.complaint());
        }
        // The controller forgets a job some minutes after its end; accounting, where there is any, does not.
        String line = query(id, "sacct", "-nXP", "-j", number(id), "-o", "State,ExitCode")
                .stdout()
                .lines()
                .findFirst()
                .orElse("");
        BatchState recorded = state(line.split("[ |]", 2)[0], "", line.replace("|", " ExitCode="));
        return recorded instanceof BatchState.Ended ? recorded : BatchState.Ended.forgotten();
    }

    private static BatchState state(String state, String reason, String detail) {
        if (WAITING.contains(state)) {
            return new BatchState.Queued(reason.equals("None") ? "" : reason);
        }
        if (state.equals("SUSPENDED") || state.equals("STOPPED")) {
            return new BatchState.Suspended();
        }
        Matcher restarts = Pattern.compile(" Restarts=(\\d{1,6}) ").matcher(detail);
        Matcher exit = Pattern.compile(" ExitCode=(\\d{1,3}):0\\b").matcher(detail);
        if (EXITED.contains(state) && exit.find() && exit.group(1).equals("0") == state.equals("COMPLETED")) {
            return BatchState.Ended.exited(Integer.parseInt(exit.group(1)));
        }
        return EXITED.contains(state) || STOPPED.contains(state)
                ? new BatchState.Ended(state.toLowerCase(Locale.ROOT).replace('_', ' '), OptionalInt.empty())
                : new BatchState.Running(
                        state.equals("RUNNING") && restarts.find() ? Integer.parseInt(restarts.group(1)) + 1 : 0);
    }

    @Override
    public String hold(String id, boolean held) {
        return BatchTools.refusal(query(id, "scontrol", held ? "uhold" : "release", number(id)));
    }

    @Override
    public boolean cancel(String id, Notices notices) {
        return BatchTools.cancelled(query(id, "scancel", number(id)), this, id, notices);
    }

    /** Asks the job's own cluster, whichever the user's variables name by now. */
    private ExternalCommand.Result query(String id, String program, String... arguments) {
        List<String> words = new ArrayList<>(List.of(program));
        cluster(id).ifPresent(name -> words.addAll(List.of("-M", name)));
        words.addAll(List.of(arguments));
        // SCANCEL_ variables are filters, with which scancel may succeed and do nothing.
        return tools.without(List.of("SCANCEL_", CLUSTERS)).query(words.toArray(String[]::new));
    }

    private static Optional<String> cluster(String id) {
        return id.contains(";") ? Optional.of(id.substring(id.indexOf(';') + 1)) : Optional.empty();
    }

    private static String number(String id) {
        return id.split(";", 2)[0];
    }
}
