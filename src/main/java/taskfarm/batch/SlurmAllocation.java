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

    /** The controller comes first: it knows of a changed limit, and the variable exists only from 23.02. */
    @Override
    public Optional<Instant> end() {
        ExternalCommand.Result answer = new Tools(environment)
                .without(List.of("SQUEUE_"))
                .with("SLURM_TIME_FORMAT", "%s")
                .ask("squeue", "-h", "-j", id(), "-o", "%A %e %l");
        // The id of one task of a job array also stands for the whole array.
        for (String line : answer.stdout().lines().toList()) {
            String[] fields = line.strip().split(" ", -1);
            if (fields.length == 3 && fields[0].equals(id())) {
                return fields[2].equals("UNLIMITED") ? Optional.empty() : epoch(fields[1]);
            }
        }
        return epoch(text(environment, "SLURM_JOB_END_TIME"));
    }

    @Override
    public boolean isSuspended() {
        return new Tools(environment)
                .without(List.of("SQUEUE_"))
                .ask("squeue", "-h", "-j", id(), "-o", "%A %T")
                .stdout()
                .lines()
                .anyMatch(line -> line.equals(id() + " SUSPENDED") || line.equals(id() + " STOPPED"));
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
