package taskfarm.mpj;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.farm.Link;
import taskfarm.farm.Secret;
import taskfarm.job.Threads;

/**
 * The master's side of the star: one port, and a two-rank MPJ world for each agent that proves the secret there. One
 * world for all would end with its first dead JVM.
 */
public final class Hub implements AutoCloseable {
    /** Generous, since hundreds of agents may come at once; the agent's own patience usually ends first. */
    private static final Duration SET_UP_LIMIT = Duration.ofMinutes(2);

    private final Door door;
    private final List<String> addresses;
    private final Consumer<Link> arrivals;
    private final Set<Thread> settingUp = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;
    private volatile @Nullable IOException lastFailure;

    private Hub(Door door, List<String> addresses, Consumer<Link> arrivals) {
        this.door = door;
        this.addresses = addresses;
        this.arrivals = arrivals;
    }

    /** Listens on all of this host's addresses. {@code arrivals} gets each working link on a new thread, and owns it. */
    public static Hub open(Secret secret, Consumer<Link> arrivals) throws IOException {
        return open(secret, new InetSocketAddress(0), HostAddresses.bestFirst(), arrivals);
    }

    /** Listens on one address only. */
    public static Hub open(Secret secret, InetAddress bind, Consumer<Link> arrivals) throws IOException {
        return open(secret, new InetSocketAddress(bind, 0), List.of(bind.getHostAddress()), arrivals);
    }

    private static Hub open(Secret secret, InetSocketAddress bind, List<String> addresses, Consumer<Link> arrivals)
            throws IOException {
        Hub hub = new Hub(Door.open(secret, bind), addresses, arrivals);
        hub.door.start((in, out) -> Threads.start("link-set-up", () -> hub.setUp(in, out)));
        return hub;
    }

    public int port() {
        return door.port();
    }

    /** Where agents may reach this hub, as numeric addresses: best first, loopback last. */
    public List<String> addresses() {
        return addresses;
    }

    /** Why the latest agent that proved the secret but got no link got none. It may explain a host that never came. */
    public Optional<String> lastFailure() {
        return Optional.ofNullable(lastFailure).map(IOException::getMessage);
    }

    /** Takes no more agents. Links that have arrived stay up. */
    @Override
    public void close() {
        closed = true;
        door.close();
        settingUp.forEach(Thread::interrupt);
    }

    private void setUp(Wire in, Wire out) {
        Link link;
        settingUp.add(Thread.currentThread());
        try {
            link = NioLink.open(NioWorld.MASTER, in, out, closed ? Duration.ZERO : SET_UP_LIMIT);
        } catch (IOException spoiled) {
            lastFailure = spoiled; // The agent sees its connections close, and tries again.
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
