package taskfarm.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.RelayedLines;
import taskfarm.farm.Agent;
import taskfarm.farm.Contact;
import taskfarm.farm.Link;
import taskfarm.farm.Station;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.Threads;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RunFolder;
import taskfarm.mpj.Spoke;
import taskfarm.process.ThisProcess;

/** An agent in a process of its own: {@code --agent CONTACT END SHARE... [--as HOST]}, which only the farm types. */
final class RemoteAgent {
    static final String OPTION = "--agent";
    private static final String NO_END = "-";
    private static final Duration LOOK_AGAIN = Duration.ofMillis(200);
    private static final Duration LONGEST_MARGIN = Duration.ofSeconds(4);
    private static final int MARGINS_IN_A_SHORT_ALLOCATION = 25;

    private RemoteAgent() {}

    static List<String> words(String contact, @Nullable Instant end, List<Share> shares) {
        List<String> words = new ArrayList<>(List.of(OPTION, contact));
        words.add(end == null ? NO_END : Long.toString(end.toEpochMilli()));
        for (Share share : shares) {
            words.add(share.word());
        }
        return words;
    }

    static int main(List<String> words) {
        if (RelayedLines.needsPieces(ThisProcess.environment())) {
            Console.sendLongLinesInPieces();
        }
        int as = words.lastIndexOf("--as");
        String host = as >= 0 ? words.get(as + 1) : ThisProcess.environment().getOrDefault("SLURMD_NODENAME", "");
        Share own = new Share(host, 0, 0);
        for (String word : words.subList(3, as >= 0 ? as : words.size())) {
            if (Share.of(word).host().equals(host)) {
                own = Share.of(word);
            }
        }
        Instant end = words.get(2).equals(NO_END) ? null : Instant.ofEpochMilli(Long.parseLong(words.get(2)));
        return serve(words.get(1), own, end);
    }

    /** Works for the master until the run ends, and returns this process's exit status. */
    static int serve(String contactFile, Share share, @Nullable Instant end) {
        Contact contact = read(contactFile);
        Path file = Raw.path(contactFile);
        Path folder = file.resolveSibling(".");
        if (contact == null) {
            if (new RunFolder(Raw.of(folder)).latestMaster() > 0) {
                return ExitStatus.OK; // The run is over already.
            }
            throw new FarmError(contactFile + ": not found on " + ThisProcess.hostName()
                    + "; choose a --run-dir that every host can see");
        }
        CompletableFuture<Link> linking = connect(contact);
        contact.inheritance().adopt();
        Station station = share.inWorkersOf(contact.coresPerWorker())
                .station(contact.environment(), ThisProcess.environment(), end, false);
        Link link = await(linking, file, station.host().name());
        if (link == null) {
            return ExitStatus.OK;
        }
        Attendance attendance = Attendance.signIn(folder);
        try (attendance) {
            return work(link, station);
        }
    }

    private static CompletableFuture<Link> connect(Contact contact) {
        CompletableFuture<Link> linking = new CompletableFuture<>();
        Threads.start("connect", () -> {
            try {
                linking.complete(
                        Spoke.connect(contact.addresses(), contact.port(), contact.secret(), contact.patience()));
            } catch (IOException e) {
                linking.completeExceptionally(e);
            }
        });
        return linking;
    }

    /** Null where the run ends first, which its master shows by removing the contact file. */
    private static @Nullable Link await(CompletableFuture<Link> linking, Path contactFile, String host) {
        while (true) {
            try {
                return linking.get(LOOK_AGAIN.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException notYet) {
                if (!Files.exists(contactFile)) {
                    return null;
                }
            } catch (ExecutionException e) {
                throw new FarmError(
                        host + ": " + Objects.requireNonNull(e.getCause()).getMessage(), e);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** For an agent that has its process, and so its signals, to itself. */
    static int work(Link link, Station station) {
        Agent agent = new Agent(link, station);
        AtomicInteger received = new AtomicInteger();
        Signals.handle(signal -> {
            received.set(signal);
            agent.halt();
        });
        Instant end = station.host().end();
        if (end != null) {
            leaveBefore(end, agent);
        }
        Agent.Departure why = agent.run();
        if (why.reason() == Agent.Reason.MASTER_LOST && (!station.sharesHost() || agent.hadJobsToStop())) {
            Console.say(station.host().name() + " lost the master (" + why.detail() + "), and has stopped its jobs");
            return ExitStatus.FARM_FAILED;
        }
        boolean signalled = why.reason() == Agent.Reason.HALTED && received.get() != 0;
        return signalled ? ExitStatus.ofSignal(received.get()) : ExitStatus.OK;
    }

    /**
     * A joined allocation that waited for the batch system's kill would be billed to the last, and end as failed. The
     * master has stopped its jobs by the time that this leaves.
     */
    private static void leaveBefore(Instant end, Agent agent) {
        Duration margin = Duration.between(Instant.now(), end).dividedBy(MARGINS_IN_A_SHORT_ALLOCATION);
        Instant leaveAt = end.minus(margin.compareTo(LONGEST_MARGIN) < 0 ? margin : LONGEST_MARGIN);
        Threads.start("leave", () -> {
            Threads.pause(Duration.between(Instant.now(), leaveAt));
            agent.halt();
        });
    }

    private static @Nullable Contact read(String contactFile) {
        try {
            return Mailbox.readContact(Raw.path(contactFile)).map(Contact::of).orElse(null);
        } catch (IOException e) {
            throw new FarmError(
                    contactFile + ": can't use it (" + FarmError.reason(e) + "); only a run's owner can work for it",
                    e);
        }
    }
}
