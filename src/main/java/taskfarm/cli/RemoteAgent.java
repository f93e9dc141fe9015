package taskfarm.cli;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import taskfarm.farm.Agent;
import taskfarm.farm.Contact;
import taskfarm.farm.Link;
import taskfarm.farm.Station;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.journal.Mailbox;
import taskfarm.mpj.Spoke;
import taskfarm.process.ThisProcess;

/** An agent in a process of its own: {@code --agent CONTACT END SHARE... [--as HOST]}, which only the farm types. */
final class RemoteAgent {
    static final String OPTION = "--agent";
    private static final String NO_END = "-";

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
        if (contact == null) {
            throw new FarmError(contactFile + ": not found on " + ThisProcess.hostName()
                    + "; unless the run is over, choose a --run-dir that every host can see");
        }
        Map<String, String> environment = ThisProcess.environment();
        Station station = share.station(contact.environment(), environment, end, false);
        try {
            Link link = Spoke.connect(contact.addresses(), contact.port(), contact.secret(), contact.patience());
            return work(link, station);
        } catch (IOException e) {
            if (read(contactFile) == null) {
                return ExitStatus.OK; // The run ended meanwhile.
            }
            throw new FarmError(
                    station.host().name() + " can't reach the master at port " + contact.port() + " of "
                            + String.join(", ", contact.addresses()) + " (" + e.getMessage()
                            + "); check that no firewall lies between them",
                    e);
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
        Agent.Departure why = agent.run();
        if (why.reason() == Agent.Reason.MASTER_LOST && (!station.sharesHost() || agent.hadJobsToStop())) {
            Console.say(station.host().name() + " lost the master (" + why.detail() + "), and has stopped its jobs");
            return ExitStatus.FARM_FAILED;
        }
        return why.reason() == Agent.Reason.HALTED ? ExitStatus.ofSignal(received.get()) : ExitStatus.OK;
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
