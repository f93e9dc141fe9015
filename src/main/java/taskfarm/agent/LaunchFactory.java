package taskfarm.agent;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.MpiEnvironment;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.journal.RunFolder;
import taskfarm.os.PathNames;
import taskfarm.process.Launch;
import taskfarm.process.LogPack;
import taskfarm.process.MpiLaunch;
import taskfarm.protocol.Message;

/** Turns what the master sends into what this host runs. */
record LaunchFactory(
        Message.Welcome welcome,
        AgentConfig config,
        AtomicReference<@Nullable Instant> end,
        @Nullable LogPack pack) {
    private static final List<String> OPEN_MPI_BINDINGS =
            List.of("OMPI_MCA_hwloc_base_binding_policy", "PRTE_MCA_hwloc_default_binding_policy");
    private static final List<String> INTEL_MPI_BINDINGS =
            List.of("I_MPI_PIN", "I_MPI_PIN_DOMAIN", "I_MPI_PIN_PROCESSOR_LIST");

    LaunchFactory(Message.Welcome welcome, AgentConfig config) {
        this(
                welcome,
                config,
                new AtomicReference<>(welcome.end()),
                welcome.template().packsLogs()
                        ? new LogPack(
                                welcome.template(),
                                welcome.number(),
                                config.host().name())
                        : null);
    }

    /** The part of the environment that all jobs here share. */
    List<String> environment() {
        return entries(config.environment());
    }

    private List<String> entries(Map<String, String> environment) {
        List<String> entries = new ArrayList<>();
        for (Map.Entry<String, String> variable : environment.entrySet()) {
            if (welcome.end() == null || !variable.getKey().equals("SCHEDULER_DEADLINE")) {
                entries.add(variable.getKey() + "=" + variable.getValue());
            }
        }
        return entries;
    }

    Launch of(Message.Assign order) {
        Job job = order.job();
        Attempt attempt = order.attempt();
        return new Launch(
                new Invocation(welcome.template(), job, attempt),
                withOwn(variables(attempt), job.needs().variables()),
                attempt.isFurtherPart() ? attempt.idOfWhole() : attempt.id(),
                attempt.number(),
                earlierLog(attempt),
                job.needs().timeout(),
                attempt.memory(),
                attempt.cpus(),
                order.changedFolders(),
                pack,
                attempt.parts().isEmpty() ? null : mpi(attempt, order.marks()));
    }

    private MpiLaunch mpi(Attempt attempt, List<Long> marks) {
        if (attempt.isFurtherPart()) {
            return new MpiLaunch(false, marks, List.of(), "", Map.of());
        }
        String name = welcome.mark() + "-" + attempt.id();
        // A run without a run folder has only this host.
        String folder = welcome.successor().isEmpty()
                ? config.environment().getOrDefault("TMPDIR", "/tmp") + "/scheduler-ranks-" + name
                : new RunFolder(PathNames.parent(welcome.successor())).ranks() + "/" + name;
        return new MpiLaunch(
                true,
                marks,
                entries(config.mpi().of(config.environment(), attempt, folder)),
                folder,
                MpiEnvironment.files(attempt, config.host().gpuVariable()));
    }

    /** The line of {@code --host-setup}, as a command in the launch directory whose output goes to the farm's stderr. */
    Launch ofSetUp() {
        CommandTemplate run = welcome.template();
        CommandTemplate bash = new CommandTemplate(
                run.launchDirectory(),
                run.jobFolder(),
                List.of(Build.ofCommandLine("/bin/bash", "/bin/bash")),
                List.of(),
                CommandTemplate.Mode.COMMANDS,
                false,
                false,
                CommandTemplate.Stderr.INHERIT,
                "",
                0,
                run.strict(),
                false,
                0);
        Job line = new Job(1, 0, ".", "", List.of("exec >&2; " + welcome.setUp()), Needs.NONE, ".", "", 0);
        return new Launch(
                new Invocation(bash, line, Build.DEFAULT, 0),
                List.of(),
                0,
                1,
                Launch.EarlierLog.OVERWRITE,
                null,
                0,
                List.of(),
                List.of(),
                null,
                null);
    }

    /** A job's own {@code env=} wins over the farm's choices, such as {@code OMP_NUM_THREADS}. */
    private static List<String> withOwn(List<String> variables, List<String> own) {
        for (String entry : own) {
            String key = entry.substring(0, entry.indexOf('=') + 1);
            variables.removeIf(variable -> variable.startsWith(key));
            variables.add(entry);
        }
        return variables;
    }

    private List<String> variables(Attempt attempt) {
        List<String> variables = new ArrayList<>(8);
        variables.add("SCHEDULER_JOB=" + attempt.serial());
        variables.add("SCHEDULER_ATTEMPT=" + attempt.number());
        variables.add("SCHEDULER_WORKER=" + attempt.worker());
        variables.add("SCHEDULER_CORES=" + Math.max(1, attempt.cores()));
        variables.add("SCHEDULER_SEED=" + welcome.template().seed(attempt.serial()));
        Instant deadline = end.get();
        if (deadline != null) {
            variables.add("SCHEDULER_DEADLINE=" + deadline.getEpochSecond());
        }
        if (attempt.cores() > 0) {
            variables.add("OMP_NUM_THREADS=" + attempt.cores());
            // Each mpirun would bind its ranks to the host's first cores, on top of every other job's.
            if (Collections.disjoint(config.environment().keySet(), OPEN_MPI_BINDINGS)) {
                OPEN_MPI_BINDINGS.forEach(binding -> variables.add(binding + "=none"));
            }
            if (Collections.disjoint(config.environment().keySet(), INTEL_MPI_BINDINGS)) {
                variables.add("I_MPI_PIN=off");
            }
        }
        if (!attempt.gpus().isEmpty()) {
            variables.add(config.host().gpuVariable() + "=" + String.join(",", new LinkedHashSet<>(attempt.gpus())));
        }
        return variables;
    }

    private Launch.EarlierLog earlierLog(Attempt attempt) {
        if (attempt.continues()) {
            return Launch.EarlierLog.APPEND;
        }
        return attempt.number() > 1 || welcome.keepsLogs() ? Launch.EarlierLog.KEEP : Launch.EarlierLog.OVERWRITE;
    }
}
