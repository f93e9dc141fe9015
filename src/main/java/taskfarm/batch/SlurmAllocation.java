package taskfarm.batch;

import static taskfarm.batch.BatchVariables.count;
import static taskfarm.batch.BatchVariables.text;
import static taskfarm.batch.BatchVariables.unreadable;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A SLURM job, seen from its batch script, from an {@code salloc} shell or from one of its steps. */
record SlurmAllocation(Map<String, String> environment, List<Grant> grants) implements Allocation {
    static Allocation read(Map<String, String> environment) {
        List<String> hosts = SlurmLists.hosts(text(environment, "SLURM_JOB_NODELIST"));
        if (hosts.isEmpty()) {
            throw unreadable(environment, "SLURM_JOB_NODELIST", "a list of nodes such as n[1-4]");
        }
        List<Integer> cpus = SlurmLists.counts(text(environment, "SLURM_JOB_CPUS_PER_NODE"));
        if (cpus.size() != hosts.size()) {
            throw unreadable(environment, "SLURM_JOB_CPUS_PER_NODE", "a count for each node of SLURM_JOB_NODELIST");
        }
        List<Grant> grants = new ArrayList<>();
        for (int i = 0; i < hosts.size(); i++) {
            grants.add(new Grant(hosts.get(i), cpus.get(i)));
        }
        return new SlurmAllocation(environment, List.copyOf(grants));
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

    @Override
    public int coresPerWorker() {
        return Math.max(1, count(environment, "SLURM_CPUS_PER_TASK", 1));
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
        return List.of("SUSPENDED", "STOPPED").contains(ask().state());
    }

    private record Row(String state, String end, String left) {}

    private Row ask() {
        ExternalCommand.Result answer = new Tools(environment)
                .without(List.of("SQUEUE_"))
                .with("SLURM_TIME_FORMAT", "%s")
                .ask("squeue", "-h", "-j", id(), "-o", "%A %T %e %L");
        // The id also stands for the rest of its job array or heterogeneous job.
        for (String line : answer.stdout().lines().toList()) {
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
        SlurmSteps steps = new SlurmSteps(environment, command);
        return new AgentStart(steps.tools(), stderr, gone).launch(() -> steps.launchers(hosts, SlurmSteps.MAX_STEPS));
    }
}
