package taskfarm.workflow.pool;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import taskfarm.agent.AgentProcess;
import taskfarm.agent.HostShare;
import taskfarm.batch.AgentLaunchers;
import taskfarm.client.PhaseDetector;
import taskfarm.client.RunHandle;
import taskfarm.journal.Lease;
import taskfarm.master.HostAllocation;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Terminal;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.protocol.Contact;
import taskfarm.protocol.Reply;
import taskfarm.protocol.Request;
import taskfarm.report.Printable;

/** Lends this host, or the allocation around it, to a live run. */
public final class Join {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(50);
    /** An NFS client may go on denying a new file for a minute. */
    private static final Duration REPLY_TIMEOUT = Duration.ofMinutes(3);

    private final Terminal terminal;
    private final AtomicInteger ended = new AtomicInteger();
    private final AtomicInteger failed = new AtomicInteger();
    private final AtomicInteger signal = new AtomicInteger();

    public Join(Terminal terminal) {
        this.terminal = terminal;
    }

    /** Returns this process's exit status, when the run has ended or the hosts have left it. */
    public int lend(RunHandle run, HostAllocation allocation) {
        run.awaitLaunch();
        return work(askForContact(run), allocation, allocation.end(Instant.now(), null));
    }

    /** The same, once there is a contact file. */
    public int work(String contact, HostAllocation allocation, @Nullable Instant end) {
        HostShare local = allocation.local();
        List<String> others = allocation.remoteHosts();
        if (others.isEmpty()) {
            return AgentProcess.serve(contact, local == null ? HostShare.WHOLE_HOST : local, end, terminal);
        }
        Contact found = AgentProcess.read(contact);
        boolean followsMasters = found != null && found.submission() > 0;
        AgentLaunchers agents = allocation.startAgents(contact, end, this::launcherEnded);
        try (agents) {
            int status = local == null ? ExitStatus.OK : AgentProcess.serve(contact, local, end, terminal);
            // The agents that follow a run's masters end together, and a contact file doesn't tell when.
            if (status != ExitStatus.OK || (followsMasters && local != null)) {
                return status;
            }
            ThisProcess.onStopSignal(signal::set);
            // The launcher of an agent whose host was lost may never end.
            while (ended.get() < others.size()
                    && signal.get() == 0
                    && (followsMasters || Lease.exists(Raw.path(contact)))) {
                Threads.pause(Lease.RENEWAL);
            }
            if (signal.get() != 0) {
                return ExitStatus.ofSignal(signal.get());
            }
            return local == null && failed.get() == others.size() ? ExitStatus.FARM_FAILED : ExitStatus.OK;
        }
    }

    private void launcherEnded(List<String> hosts, boolean clean, String reason) {
        if (!clean) {
            terminal.warn("doing without " + String.join(", ", hosts) + ": " + reason);
            failed.addAndGet(hosts.size());
        }
        ended.addAndGet(hosts.size());
    }

    /** Returns the name of the contact file. */
    private static String askForContact(RunHandle run) {
        try {
            if (run.detector().ofMaster().hasMaster() && (run.mailbox().hasContact() || awaitPort(run))) {
                return Raw.of(run.mailbox().contact());
            }
        } catch (IOException e) {
            throw new UserError(run.folder().name() + ": can't join (" + FarmError.reason(e)
                    + "); only a run's owner can lend it hosts");
        }
        throw new UserError(run.folder().name() + ": no run is live there; start one first, or name its --run-dir");
    }

    /** Returns false where the run ends first. */
    private static boolean awaitPort(RunHandle run) throws IOException {
        PhaseDetector detector = run.detector();
        Optional<String> request = run.post(new Request.Join(ThisProcess.hostName()));
        long deadline = System.nanoTime() + REPLY_TIMEOUT.toNanos();
        for (; detector.ofSameMaster().hasMaster(); Threads.pause(POLL_INTERVAL)) {
            Optional<Reply> reply = request.isPresent() ? run.replyTo(request.get()) : Optional.empty();
            if (reply.isPresent() && !reply.get().done()) {
                throw new FarmError(detector.describeMaster() + ": "
                        + Printable.line(reply.get().text()));
            } else if (reply.isPresent()
                    || ((request.isEmpty() || detector.submission() > 0)
                            && run.mailbox().hasContact())) {
                return true;
            } else if (System.nanoTime() > deadline) {
                throw new FarmError(detector.describeMaster() + " doesn't answer; see what it has printed");
            }
        }
        return false;
    }
}
