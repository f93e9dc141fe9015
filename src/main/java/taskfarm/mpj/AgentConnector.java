package taskfarm.mpj;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import taskfarm.protocol.Link;
import taskfarm.protocol.Secret;

/** Connects an agent to the master's {@link MasterListener}. */
public final class AgentConnector {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);
    private static final Duration HANDSHAKE_LIMIT = Duration.ofSeconds(5);
    private static final Duration SET_UP_LIMIT = Duration.ofMinutes(1);

    /** Even at the deadline a try gets this long, so that it can report why it fails. */
    private static final Duration SHORTEST_LIMIT = Duration.ofMillis(500);

    private AgentConnector() {}

    /**
     * Connects to the master at any of its addresses, and retries for as long as {@code patience}. A wrong secret ends
     * it at once, unless some address has yet to answer: a stranger on one address must not keep us from the others.
     *
     * @throws IOException with a message for the user, which names each address and what happened there
     */
    public static Link connect(List<String> addresses, int port, Secret secret, Duration patience) throws IOException {
        long deadline = System.nanoTime() + patience.toNanos();
        for (Duration pause = FIRST_PAUSE; ; pause = shorter(pause.multipliedBy(2), LONGEST_PAUSE)) {
            try {
                return tryOnce(addresses, new Dialer(port, secret, UUID.randomUUID()), deadline);
            } catch (IOException failure) {
                if (failure.getCause() instanceof Handshake.WrongSecret) {
                    throw explained(failure, port, "use the run folder of the run that is live now");
                }
                if (Thread.currentThread().isInterrupted() || left(deadline).compareTo(pause) <= 0) {
                    throw explained(failure, port, "check that it is running and that no firewall is in the way");
                }
            }
            sleep(pause);
        }
    }

    private static Link tryOnce(List<String> addresses, Dialer dialer, long deadline) throws IOException {
        AuthenticatedSocket out = dialer.toMaster(addresses, limit(HANDSHAKE_LIMIT, deadline));
        try {
            AuthenticatedSocket in = dialer.toAgent(out, limit(HANDSHAKE_LIMIT, deadline));
            return NioLink.open(NioWorld.AGENT, in, out, limit(SET_UP_LIMIT, deadline));
        } catch (IOException e) {
            out.close();
            throw e;
        }
    }

    private static IOException explained(IOException failure, int port, String remedy) {
        return new IOException(
                "cannot join the master on port " + port + ": " + failure.getMessage() + "; " + remedy, failure);
    }

    private static Duration limit(Duration usual, long deadline) {
        Duration left = left(deadline);
        return left.compareTo(SHORTEST_LIMIT) < 0 ? SHORTEST_LIMIT : shorter(usual, left);
    }

    private static Duration left(long deadline) {
        return Duration.ofNanos(deadline - System.nanoTime());
    }

    private static Duration shorter(Duration a, Duration b) {
        return a.compareTo(b) < 0 ? a : b;
    }

    private static void sleep(Duration pause) throws InterruptedIOException {
        try {
            Thread.sleep(pause.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while joining the master");
        }
    }
}
