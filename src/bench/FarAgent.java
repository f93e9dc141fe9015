import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import taskfarm.agent.Agent;
import taskfarm.agent.AgentConfig;
import taskfarm.batch.MpiEnvironment;
import taskfarm.job.Host;
import taskfarm.journal.RunFolder;
import taskfarm.mpj.AgentConnector;
import taskfarm.process.HostProbe;
import taskfarm.protocol.Contact;
import taskfarm.protocol.Link;

/**
 * {@code FarAgent RUN_FOLDER MILLISECONDS} is a real agent with one worker, named {@code far}, on a real link whose round
 * trip is that much longer. It needs no kernel that can delay packets.
 */
public final class FarAgent {
    private FarAgent() {}

    public static void main(String[] args) throws IOException {
        Contact contact = HollowAgents.contact(new RunFolder(args[0]));
        Link link = AgentConnector.connect(List.of("127.0.0.1"), contact.port(), contact.secret(), contact.patience());
        Host host = HostProbe.probe(Map.of()).granted("far", 1, null);
        AgentConfig config =
                new AgentConfig(host, 1, false, Map.of(), stderr -> {}, new MpiEnvironment(Map.of(), Map.of()));
        new Agent(
                        new Delayed(link, Long.parseLong(args[1]), Executors.newSingleThreadScheduledExecutor()),
                        config,
                        null)
                .run();
        System.exit(0);
    }

    private record Delayed(Link link, long millis, ScheduledExecutorService timer) implements Link {
        @Override
        public void send(byte[] frame) {
            var unused = timer.schedule(() -> link.send(frame), millis, TimeUnit.MILLISECONDS);
        }

        @Override
        public byte[] receive() throws IOException {
            return link.receive();
        }

        @Override
        public void close() {
            link.close();
        }
    }
}
