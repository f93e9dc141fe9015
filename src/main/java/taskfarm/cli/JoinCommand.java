package taskfarm.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.batch.AgentStart;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.Threads;
import taskfarm.job.UserError;
import taskfarm.journal.Claim;
import taskfarm.journal.Mailbox;
import taskfarm.journal.Owner;
import taskfarm.journal.RunFolder;
import taskfarm.process.ThisProcess;

@Command(mixinStandardHelpOptions = true, description = "Lend this host or allocation to a live run.")
final class JoinCommand implements Callable<Integer> {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);
    /** An NFS client may go on denying a new file for a minute. */
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    @Mixin
    RunLocation location = new RunLocation();

    @Option(names = "-j", paramLabel = "N", description = "N workers (default: one for each CPU that is granted).")
    @Nullable
    Integer workers;

    private final AtomicInteger ended = new AtomicInteger();
    private final AtomicInteger failed = new AtomicInteger();
    private final AtomicInteger received = new AtomicInteger();

    @Override
    public Integer call() {
        Grounds grounds =
                Grounds.find(ThisProcess.environment(), null, Requests.inRange("-j", workers, 1, Requests.MAX_WORKERS));
        StartingRun.await(location.folder());
        String contact = contact(location.folder());
        Instant end = grounds.end(Instant.now(), null);
        Share local = grounds.local();
        List<String> others = grounds.remoteHosts();
        if (others.isEmpty()) {
            return RemoteAgent.serve(contact, local == null ? Share.WHOLE_HOST : local, end);
        }
        AgentStart agents = grounds.startAgents(contact, end, this::agentsEnded);
        try (agents) {
            int status = local == null ? ExitStatus.OK : RemoteAgent.serve(contact, local, end);
            if (status != ExitStatus.OK) {
                return status;
            }
            Signals.handle(received::set);
            // The launcher of an agent whose host was lost may never end.
            while (ended.get() < others.size() && received.get() == 0 && Files.exists(Raw.path(contact))) {
                Threads.pause(Claim.RENEWAL);
            }
            if (received.get() != 0) {
                return ExitStatus.ofSignal(received.get());
            }
            return local == null && failed.get() == others.size() ? ExitStatus.FARM_FAILED : ExitStatus.OK;
        }
    }

    private void agentsEnded(List<String> hosts, String reason) {
        if (!reason.endsWith(" status 0")) {
            Console.warn("doing without " + String.join(", ", hosts) + ": " + reason);
            failed.addAndGet(hosts.size());
        }
        ended.addAndGet(hosts.size());
    }

    private static String contact(RunFolder folder) {
        Owner owner = Owner.latest(folder);
        Mailbox mailbox = owner.mailbox();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (boolean asked = false; owner.isLive(); asked = true) {
            if (Claim.exists(mailbox.contact())) {
                return Raw.of(mailbox.contact());
            }
            if (System.nanoTime() > deadline) {
                throw new FarmError(owner.describe() + " doesn't answer; see what it has printed");
            }
            if (!asked) {
                knock(folder, mailbox);
            }
            Threads.pause(LOOK_AGAIN);
        }
        throw new UserError(folder.name() + ": no run is live there; start one first, or name its --run-dir");
    }

    private static void knock(RunFolder folder, Mailbox mailbox) {
        try {
            mailbox.post(Mailbox.Request.LISTEN);
        } catch (IOException e) {
            throw new UserError(
                    folder.name() + ": can't join (" + FarmError.reason(e) + "); only a run's owner can lend it hosts");
        }
    }
}
