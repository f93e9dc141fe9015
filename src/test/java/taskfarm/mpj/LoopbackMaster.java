package taskfarm.mpj;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import taskfarm.protocol.Link;
import taskfarm.protocol.Secret;

/** Gives each test a master's listener on loopback, and silences what MPJ Express prints meanwhile. */
final class LoopbackMaster implements BeforeEachCallback, AfterEachCallback {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final List<String> HERE = List.of(LOOPBACK.getHostAddress());
    static final Duration PATIENCE = Duration.ofSeconds(60);

    record Ends(Link master, Link agent) {
        void assertWorking() throws IOException {
            master.send(new byte[] {1});
            agent.send(new byte[] {2});
            assertThat(agent.receive()).containsExactly(1);
            assertThat(master.receive()).containsExactly(2);
        }
    }

    final Secret secret = Secret.generate();
    final BlockingQueue<Link> arrivals = new LinkedBlockingQueue<>();
    final BlockingQueue<String> failures = new LinkedBlockingQueue<>();
    MasterListener listener;

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final PrintStream out = System.out;
    private final PrintStream err = System.err;

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        // As the command line does: MPJ Express prints stack traces when all is well.
        System.setOut(new PrintStream(OutputStream.nullOutputStream(), true, UTF_8));
        System.setErr(System.out);
        listener = closeLater(MasterListener.open(secret, LOOPBACK, arrivals::add, failures::add));
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        try {
            while (!opened.isEmpty()) {
                opened.pop().close();
            }
            arrivals.forEach(Link::close);
        } finally {
            System.setOut(out);
            System.setErr(err);
        }
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        opened.push(resource);
        return resource;
    }

    Ends join() throws Exception {
        return join(HERE, listener.port());
    }

    Ends join(List<String> addresses, int port) throws Exception {
        Link agent = closeLater(AgentConnector.connect(addresses, port, secret, PATIENCE));
        return new Ends(closeLater(arrival()), agent);
    }

    Link arrival() throws InterruptedException {
        Link link = arrivals.poll(PATIENCE.toSeconds(), SECONDS);
        assertThat(link).as("a link at the master").isNotNull();
        return link;
    }

    static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    /** The next so many bytes, however they were joined. */
    static byte[] read(Link link, int length) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        while (bytes.size() < length) {
            byte[] frame = link.receive();
            assertThat(frame.length).isLessThanOrEqualTo(Link.MAX_FRAME);
            bytes.writeBytes(frame);
        }
        return bytes.toByteArray();
    }
}
