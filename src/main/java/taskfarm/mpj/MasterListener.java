package taskfarm.mpj;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import taskfarm.os.FarmError;
import taskfarm.os.Threads;
import taskfarm.protocol.Link;
import taskfarm.protocol.Secret;

/**
 * Accepts agents on one port, and sets up a two-rank MPJ world for each that proves the secret. A single world for all
 * agents would end with its first dead JVM.
 */
public final class MasterListener implements AutoCloseable {
    /** Generous, since hundreds of agents may come at once; the agent's own patience usually ends first. */
    private static final Duration SET_UP_LIMIT = Duration.ofMinutes(2);

    private final Acceptor acceptor;
    private final List<String> addresses;
    private final Consumer<Link> arrivals;
    private final Consumer<String> failures;
    private final Set<Thread> settingUp = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    private MasterListener(
            Acceptor acceptor, List<String> addresses, Consumer<Link> arrivals, Consumer<String> failures) {
        this.acceptor = acceptor;
        this.addresses = addresses;
        this.arrivals = arrivals;
        this.failures = failures;
    }

    /**
     * Listens on all of this host's addresses.
     *
     * @param arrivals gets each working link on a new thread, and owns it
     * @param failures is told why an agent that proved the secret got no link
     */
    public static MasterListener open(Secret secret, Consumer<Link> arrivals, Consumer<String> failures)
            throws IOException {
        return open(secret, new InetSocketAddress(0), HostAddresses.bestFirst(), arrivals, failures);
    }

    /** Listens on one address only. */
    public static MasterListener open(
            Secret secret, InetAddress bind, Consumer<Link> arrivals, Consumer<String> failures) throws IOException {
        return open(secret, new InetSocketAddress(bind, 0), List.of(bind.getHostAddress()), arrivals, failures);
    }

    private static MasterListener open(
            Secret secret,
            InetSocketAddress bind,
            List<String> addresses,
            Consumer<Link> arrivals,
            Consumer<String> failures)
            throws IOException {
        MasterListener listener = new MasterListener(Acceptor.open(secret, bind), addresses, arrivals, failures);
        listener.acceptor.start((in, out) -> Threads.start("link-set-up", () -> listener.setUp(in, out)));
        return listener;
    }

    public int port() {
        return acceptor.port();
    }

    /** Where agents may reach the master, as numeric addresses: best first, loopback last. */
    public List<String> addresses() {
        return addresses;
    }

    /** Takes no more agents. Links that have arrived stay up. */
    @Override
    public void close() {
        closed = true;
        acceptor.close();
        settingUp.forEach(Thread::interrupt);
    }

    private void setUp(AuthenticatedSocket in, AuthenticatedSocket out) {
        Link link;
        settingUp.add(Thread.currentThread());
        try {
            link = NioLink.open(NioWorld.MASTER, in, out, closed ? Duration.ZERO : SET_UP_LIMIT);
        } catch (IOException failure) {
            // The agent sees only that its connections close, and tries again.
            failures.accept(FarmError.reason(failure));
            return;
        } finally {
            settingUp.remove(Thread.currentThread());
        }
        if (closed) {
            link.close();
        } else {
            arrivals.accept(link);
        }
    }
}
