package taskfarm.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.AgentPresence;
import taskfarm.journal.Lease;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RunFolder;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.Platform;
import taskfarm.os.Raw;
import taskfarm.os.Terminal;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.process.InheritedLimits;
import taskfarm.process.Supervisor;
import taskfarm.process.SystemPlatform;
import taskfarm.protocol.Contact;
import taskfarm.protocol.Link;

/** An agent in a process of its own: {@code --agent CONTACT END SHARE... [--as HOST]}, an internal command line. */
public final class AgentProcess {
    public static final String OPTION = "--agent";
    private static final String NO_END = "-";
    private static final Duration LONGEST_MARGIN = Duration.ofSeconds(4);
    private static final int MARGINS_IN_A_SHORT_ALLOCATION = 25;

    private AgentProcess() {}

    public static List<String> words(String contact, @Nullable Instant end, List<HostShare> shares) {
        List<String> words = new ArrayList<>(List.of(OPTION, contact));
        words.add(end == null ? NO_END : Long.toString(end.toEpochMilli()));
        for (HostShare share : shares) {
            words.add(share.word());
        }
        return words;
    }

    public static int main(List<String> words, Terminal terminal) {
        int as = words.lastIndexOf("--as");
        String host = as >= 0 ? words.get(as + 1) : ThisProcess.environment().getOrDefault("SLURMD_NODENAME", "");
        HostShare own = new HostShare(host, 0, 0);
        for (String word : words.subList(3, as >= 0 ? as : words.size())) {
            if (HostShare.of(word).host().equals(host)) {
                own = HostShare.of(word);
            }
        }
        Instant end = words.get(2).equals(NO_END) ? null : Instant.ofEpochMilli(Long.parseLong(words.get(2)));
        return serve(words.get(1), own, end, terminal);
    }

    /** A master's contact, for the agents of the batch job at this position, whose script this process is. */
    public static Contact forOwnAllocation(Contact master, int position) {
        return master.forAllocation(position, ThisProcess.environment(), InheritedLimits.ofThisProcess());
    }

    /** Works for the master until the run ends, and returns this process's exit status. */
    public static int serve(String contactFile, HostShare share, @Nullable Instant end, Terminal terminal) {
        Contact contact = read(contactFile);
        Path file = Raw.path(contactFile);
        RunFolder folder = new RunFolder(Raw.of(Lease.folderOf(file)));
        if (contact == null) {
            if (folder.latestMaster() > 0) {
                return ExitStatus.OK; // The run is over already.
            }
            throw new FarmError(contactFile + ": not found on " + ThisProcess.hostName()
                    + "; choose a --run-dir that every host can see");
        }
        MasterPorts.Connection connecting = contact.submission() > 0 ? null : new MasterPorts.Connection(contact);
        InheritedLimits.adopt(contact.limits());
        AgentConfig config = share.withCoresPerWorker(contact.coresPerWorker())
                .config(contact.environment(), ThisProcess.environment(), end, false, terminal);
        if (connecting == null) {
            return follow(folder, contact, config, terminal);
        }
        Link link;
        try {
            // A master that ends removes its contact file.
            link = connecting.await(() -> Files.exists(file));
        } catch (IOException e) {
            throw new FarmError(config.host().name() + ": " + e.getMessage(), e);
        }
        if (link == null) {
            return ExitStatus.OK;
        }
        AgentPresence presence = AgentPresence.register(folder.path());
        try (presence) {
            return work(link, config, terminal);
        }
    }

    /** Runs an agent that is alone in its process, and so may handle the signals. Returns the exit status. */
    public static int work(Link link, AgentConfig config, Notices notices) {
        Agent agent = new Agent(link, config, null);
        return work(agent::run, agent::halt, () -> !config.sharesHost() || agent.hadJobsToStop(), config, notices);
    }

    private static int follow(RunFolder folder, Contact contact, AgentConfig config, Notices notices) {
        Platform platform = SystemPlatform.INSTANCE;
        MasterFollower follower = new MasterFollower(
                new MasterPorts(folder, contact.submission()),
                () -> new Agent(config, Supervisor.drawMark(), contact.position(), platform, Supervisor::start),
                contact.patience(),
                platform);
        AgentPresence presence = AgentPresence.register(folder.path());
        try (presence) {
            return work(follower::run, follower::halt, () -> true, config, notices);
        }
    }

    private static int work(
            Supplier<Agent.Exit> agent,
            Runnable halt,
            BooleanSupplier lossMatters,
            AgentConfig config,
            Notices notices) {
        AtomicInteger received = new AtomicInteger();
        ThisProcess.onStopSignal(signal -> {
            received.set(signal);
            halt.run();
        });
        Instant end = config.host().end();
        if (end != null) {
            haltBefore(end, halt);
        }
        Agent.Exit why = agent.get();
        String host = config.host().name();
        if (why.reason() == Agent.Reason.NO_MASTER) {
            throw new FarmError(host + ": " + why.detail());
        } else if (why.reason() == Agent.Reason.SET_UP_FAILED) {
            throw new FarmError(host + ": --host-setup failed (" + why.detail() + ")");
        } else if (why.reason() == Agent.Reason.MASTER_LOST && lossMatters.getAsBoolean()) {
            notices.note(host + " lost the master (" + why.detail() + "), and has stopped its jobs");
            return ExitStatus.FARM_FAILED;
        }
        boolean signalled = why.reason() == Agent.Reason.HALTED && received.get() != 0;
        return signalled ? ExitStatus.ofSignal(received.get()) : ExitStatus.OK;
    }

    /**
     * Halts the agent shortly before its allocation ends. A joined allocation that waited for the batch system's kill
     * would be billed in full, and recorded as failed. The master has stopped this host's jobs by then.
     */
    private static void haltBefore(Instant end, Runnable halt) {
        Duration margin = Duration.between(Instant.now(), end).dividedBy(MARGINS_IN_A_SHORT_ALLOCATION);
        Instant haltAt = end.minus(margin.compareTo(LONGEST_MARGIN) < 0 ? margin : LONGEST_MARGIN);
        Threads.start("leave", () -> {
            Threads.pause(Duration.between(Instant.now(), haltAt));
            halt.run();
        });
    }

    /** Null where the file is gone. */
    public static @Nullable Contact read(String contactFile) {
        try {
            return Mailbox.readOwn(Raw.path(contactFile)).map(Contact::of).orElse(null);
        } catch (IOException e) {
            throw new FarmError(
                    contactFile + ": can't use it (" + FarmError.reason(e) + "); only a run's owner can work for it",
                    e);
        }
    }
}
