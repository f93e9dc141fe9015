package taskfarm.batch;

import static taskfarm.batch.BatchVariables.count;
import static taskfarm.batch.BatchVariables.text;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import taskfarm.job.UserError;

/**
 * A SLURM job, seen from its batch script, from an {@code salloc} shell or from one of its steps.
 *
 * @param groups the component in which each host's agent runs: the first that holds the host
 */
record SlurmAllocation(Map<String, String> environment, List<Grant> grants, Map<String, Integer> groups)
        implements Allocation {
    static Allocation read(Map<String, String> environment) {
        List<Grant> grants = new ArrayList<>();
        Map<String, Integer> groups = new HashMap<>();
        for (SlurmComponent component : SlurmComponent.of(environment)) {
            for (Grant grant : component.grants()) {
                if (groups.putIfAbsent(grant.host(), component.group()) == null) {
                    grants.add(grant);
                }
            }
        }
        return new SlurmAllocation(environment, List.copyOf(grants), groups);
    }

    @Override
    public String id() {
        return text(environment, "SLURM_JOB_ID");
    }

    @Override
    public boolean requeued() {
        return count(environment, "SLURM_RESTART_COUNT", 0) > 0;
    }

    @Override
    public Optional<Grant> here() {
        return Grants.find(grants, text(environment, "SLURMD_NODENAME")).filter(grant -> !confinedToPartOf(grant));
    }

    /** Under {@code srun -n1 -c1} only an agent, in a step of its own, can reach the node's other CPUs. */
    private boolean confinedToPartOf(Grant grant) {
        return Tasks.inNumberedStep(environment) && count(environment, "SLURM_CPUS_ON_NODE", 0) < grant.cpus();
    }

    /** All workers of a run are alike, so among components the narrowest task counts. */
    @Override
    public int coresPerWorker() {
        int cores = Integer.MAX_VALUE;
        for (SlurmComponent component : SlurmComponent.of(environment)) {
            cores = Math.min(cores, component.coresPerTask());
        }
        return cores;
    }

    /** SLURM moves the end of a suspended job only when it resumes it, so until then the time left counts. */
    @Override
    public Optional<Instant> end() {
        Row row = ask();
        if (row.left().equals("UNLIMITED")) {
            return Optional.of(Instant.MAX);
        }
        return switch (row.state()) {
            case "SUSPENDED" -> ClockTime.parse(row.left()).map(Instant.now()::plus);
            case "RUNNING", "CONFIGURING", "RESIZING", "SIGNALING", "STOPPED" -> epoch(row.end());
            default -> Optional.empty(); // The time is that of a cancellation, or of the next start.
        };
    }

    /** From 23.02. It doesn't follow a changed limit. */
    @Override
    public Optional<Instant> endAtStart() {
        return epoch(text(environment, "SLURM_JOB_END_TIME"));
    }

    @Override
    public boolean isSuspended() {
        try {
            return List.of("SUSPENDED", "STOPPED").contains(ask().state());
        } catch (UserError | OutOfMemoryError unanswered) { // The latter where ulimit -u leaves no thread.
            return false;
        }
    }

    private record Row(String state, String end, String left) {}

    private Row ask() {
        String answer = new Tools(environment)
                .without(List.of("SQUEUE_"))
                .with("SLURM_TIME_FORMAT", "%s")
                .answer(Tools.GIVE_WALLTIME, "squeue", "-h", "-j", id(), "-o", "%A %T %e %L");
        // The id also stands for the rest of its job array or heterogeneous job.
        for (String line : answer.lines().toList()) {
            String[] fields = line.strip().split(" ", -1);
            if (fields.length == 4 && fields[0].equals(id())) {
                return new Row(fields[1], fields[2], fields[3]);
            }
        }
        return new Row("", "", "");
    }

    private static Optional<Instant> epoch(String seconds) {
        return seconds.matches("[1-9][0-9]{0,11}")
                ? Optional.of(Instant.ofEpochSecond(Long.parseLong(seconds)))
                : Optional.empty();
    }

    @Override
    public AgentStart startAgents(
            List<Grant> hosts, List<String> command, Consumer<byte[]> stderr, BiConsumer<List<String>, String> gone) {
        AgentStart start = new AgentStart(SlurmSteps.tools(environment), stderr, gone);
        for (SlurmComponent component : SlurmComponent.of(environment)) {
            List<Grant> own = hosts.stream()
                    .filter(grant -> groups.getOrDefault(grant.host(), -1) == component.group())
                    .toList();
            start.launch(() -> new SlurmSteps(component, command).launchers(own, SlurmSteps.MAX_STEPS));
        }
        return start;
    }
}
