package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import taskfarm.agent.AgentProcess;
import taskfarm.agent.HostShare;
import taskfarm.batch.AgentLaunchers;
import taskfarm.batch.Allocation;
import taskfarm.batch.Grant;
import taskfarm.batch.Preemptible;
import taskfarm.batch.Releasable;
import taskfarm.batch.WorkerShares;
import taskfarm.input.Hostfile;
import taskfarm.input.InputFile;
import taskfarm.job.BatchJob;
import taskfarm.os.Installation;
import taskfarm.os.Signal;
import taskfarm.os.Terminal;
import taskfarm.os.ThisProcess;

/** The hosts that this launch may use: an allocation's, a hostfile's, or just this one. */
public final class HostAllocation {
    private final @Nullable Allocation allocation;
    private final AllocationEnd runEnd;
    private final Terminal terminal;
    private final List<Grant> remoteGrants = new ArrayList<>();
    private final List<HostShare> remoteShares = new ArrayList<>();
    private @Nullable HostShare local;

    /** @param workers 0 for one on each CPU */
    private HostAllocation(@Nullable Allocation allocation, int workers, Terminal terminal) {
        this.allocation = allocation;
        this.terminal = terminal;
        runEnd = new AllocationEnd(allocation, terminal);
        if (allocation == null) {
            local = new HostShare("", 0, workers);
        } else {
            spread(allocation, workers);
            for (String warning : allocation.warnings()) {
                terminal.warn(warning);
            }
        }
    }

    public static HostAllocation find(
            Map<String, String> environment, @Nullable String hostfile, int workers, Terminal terminal) {
        String thisHost = ThisProcess.hostName();
        // A farm inside a job has that job's share, not the allocation around it.
        String jobCores = environment.containsKey("SCHEDULER_JOB") ? environment.get("SCHEDULER_CORES") : null;
        Allocation granted =
                jobCores == null ? Allocation.detect(environment, thisHost).orElse(null) : null;
        if (hostfile != null) {
            List<Grant> hosts = Hostfile.read(new InputFile(ThisProcess.directory(), hostfile), Grant::new);
            if (granted == null) {
                return new HostAllocation(Allocation.overSsh(hosts, thisHost, environment), workers, terminal);
            }
            // Old batch scripts pass their allocation's own hosts as -machinesfile, and need no ssh for that.
            if (!shortNames(hosts).equals(shortNames(granted.grants()))) {
                terminal.warn(hostfile + ": these are not the hosts of this allocation, which the farm uses instead;"
                        + " leave the hostfile out, and confine jobs with --host or -j");
            }
        }
        boolean hasJobCores = workers == 0 && jobCores != null && jobCores.matches("\\d{1,6}");
        return new HostAllocation(granted, hasJobCores ? Integer.parseInt(jobCores) : workers, terminal);
    }

    private static Set<String> shortNames(List<Grant> grants) {
        return grants.stream().map(grant -> grant.host().split("\\.", 2)[0]).collect(Collectors.toSet());
    }

    /** Null where this host runs no jobs. */
    @Nullable
    public HostShare local() {
        return local;
    }

    public List<String> remoteHosts() {
        List<String> hosts = new ArrayList<>();
        for (HostShare share : remoteShares) {
            hosts.add(share.host());
        }
        return hosts;
    }

    /** The hosts, with the CPUs that their workers have; none where this host alone would use all of its own. */
    public List<Grant> sizes() {
        List<HostShare> shares = new ArrayList<>(remoteShares);
        if (local != null && (allocation != null || local.workers() > 0)) {
            shares.add(local);
        }
        return shares.stream()
                .map(share -> new Grant(
                        share.host().isEmpty() ? "localhost" : share.host(),
                        share.workers() > 0 ? share.workers() * coresPerWorker() : share.cpus(),
                        share.memory(),
                        share.gpus()))
                .toList();
    }

    public BatchJob batchJob() {
        return allocation == null
                ? BatchJob.NONE
                : new BatchJob(allocation.system(), allocation.id(), allocation.starts());
    }

    /** This batch job, where it has been started before. */
    public Set<String> requeuedJob() {
        return allocation != null && allocation.requeued() ? Set.of(allocation.id()) : Set.of();
    }

    /** Whether the batch system may have sent this signal, and so sent it to the jobs too. */
    boolean mayHaveSent(int signal) {
        return allocation != null
                && !allocation.id().isEmpty()
                && signal != Signal.HUP
                && (signal != Signal.INT || allocation.stopsJobsWithInt());
    }

    /** May ask the batch system. */
    boolean isSuspended() {
        return allocation != null && allocation.isSuspended();
    }

    public int coresPerWorker() {
        return allocation == null ? 1 : allocation.coresPerWorker();
    }

    /** The allocation's end or that of {@code --walltime}, whichever comes first. It may ask the batch system. */
    @Nullable
    public Instant end(Instant launched, @Nullable Duration walltime) {
        return runEnd.ask(walltime == null ? null : launched.plus(walltime));
    }

    /** The same, later in the run. */
    @Nullable
    Instant endNow() {
        return runEnd.askAgain();
    }

    /** Agents on other hosts hear of a preemption by themselves. Without any, this costs a process or two. */
    void listenForPreemption(Runnable noticed) {
        if (allocation instanceof Preemptible preemptible && remoteGrants.isEmpty()) {
            preemptible.listenForNotice(noticed);
        }
    }

    /** Warns where there are other hosts, and they can't be given back. */
    Optional<Releasable> releasable() {
        if (allocation instanceof Releasable releasable
                && remoteHosts().stream().anyMatch(releasable::mayRelease)) {
            return Optional.of(releasable);
        } else if (!remoteHosts().isEmpty()) {
            terminal.warn(
                    "--release-idle: only the further nodes of a plain SLURM or OpenPBS job can be given back, so the run keeps its hosts");
        }
        return Optional.empty();
    }

    /** May ask the batch system. */
    boolean mayBeRequeuedAtEnd() {
        return allocation instanceof Preemptible preemptible && preemptible.mayBeRequeuedAtEnd();
    }

    /** Starts an agent on each other host, which finds the master through the contact file. */
    public AgentLaunchers startAgents(String contact, @Nullable Instant end, AgentLaunchers.Listener gone) {
        if (allocation == null) {
            throw new IllegalStateException("no other hosts");
        }
        List<String> command = Installation.command(AgentProcess.words(contact, end, remoteShares));
        return allocation.startAgents(remoteGrants, command, terminal.stderr(), gone);
    }

    private void spread(Allocation granted, int workers) {
        List<Grant> grants = granted.grants();
        List<Integer> cpus = new ArrayList<>();
        for (Grant grant : grants) {
            cpus.add(grant.cpus() == 0 ? 0 : Math.max(1, grant.cpus() / granted.coresPerWorker()));
        }
        List<Integer> counts =
                workers == 0 ? Collections.nCopies(grants.size(), 0) : WorkerShares.spread(workers, cpus);
        Grant here = granted.here().orElse(null);
        for (int i = 0; i < grants.size(); i++) {
            Grant grant = grants.get(i);
            HostShare share = HostShare.of(grant, counts.get(i));
            if (workers != 0 && share.workers() == 0) {
                continue;
            }
            if (grant.equals(here)) {
                local = share;
            } else {
                remoteGrants.add(grant);
                remoteShares.add(share);
            }
        }
    }
}
