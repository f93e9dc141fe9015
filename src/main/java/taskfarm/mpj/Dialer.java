package taskfarm.mpj;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import taskfarm.mpj.Handshake.Direction;
import taskfarm.os.Threads;
import taskfarm.protocol.Secret;

/** Makes the two connections of one link, from the agent's side. */
record Dialer(int port, Secret secret, UUID link) {
    /** How long an address is tried alone before the next is tried beside it. */
    private static final Duration HEAD_START = Duration.ofMillis(150);

    /**
     * The connection to the first address that proves the secret.
     *
     * @throws IOException caused by {@link Handshake.WrongSecret} if that is what every address answered
     */
    AuthenticatedSocket toMaster(List<String> addresses, Duration limit) throws IOException {
        return race(addresses, Direction.TO_MASTER, limit);
    }

    /** The second connection, to the same address as the first. */
    AuthenticatedSocket toAgent(AuthenticatedSocket first, Duration limit) throws IOException {
        return race(List.of(first.channel().socket().getInetAddress().getHostAddress()), Direction.TO_AGENT, limit);
    }

    private AuthenticatedSocket race(List<String> addresses, Direction direction, Duration limit) throws IOException {
        List<Dial> dials = new ArrayList<>();
        BlockingQueue<Dial> ended = new LinkedBlockingQueue<>();
        AuthenticatedSocket winner = null;
        SocketChannel kept = null;
        try {
            for (int i = 0; i < addresses.size() && winner == null; i++) {
                Dial dial = new Dial(addresses.get(i), SocketChannel.open());
                dials.add(dial);
                Threads.start("link-dialer", () -> ended.add(dial(dial, direction)));
                winner = await(ended, dials, i + 1 < addresses.size() ? HEAD_START : limit);
            }
            if (winner == null) {
                throw failure(dials);
            }
            // Only the winner gets the proof: a master that got it twice couldn't tell which connection to keep.
            winner.channel().socket().getOutputStream().write(winner.handshake().response());
            kept = winner.channel();
            return winner;
        } finally {
            for (Dial dial : dials) {
                if (!dial.channel.equals(kept)) {
                    Quietly.close(dial.channel);
                }
            }
        }
    }

    /** Waits until a call succeeds, all have failed or the time is up. */
    private static @Nullable AuthenticatedSocket await(BlockingQueue<Dial> ended, List<Dial> dials, Duration limit)
            throws InterruptedIOException {
        long deadline = System.nanoTime() + limit.toNanos();
        try {
            while (dials.stream().anyMatch(dial -> dial.failure == null)) {
                Dial dial = ended.poll(deadline - System.nanoTime(), NANOSECONDS);
                if (dial == null || dial.authenticated != null) {
                    return dial == null ? null : dial.authenticated;
                }
            }
            return null;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    private Dial dial(Dial dial, Direction direction) {
        try {
            InetAddress master = InetAddress.getByName(dial.address);
            Socket socket = dial.channel.socket();
            socket.setTcpNoDelay(true);
            socket.connect(new InetSocketAddress(master, port));
            byte[] greeting = Handshake.greeting(link, direction);
            socket.getOutputStream().write(greeting);
            byte[] challenge = socket.getInputStream().readNBytes(Handshake.CHALLENGE_LENGTH);
            if (challenge.length < Handshake.CHALLENGE_LENGTH) {
                throw new EOFException("the other end hung up");
            }
            dial.authenticated =
                    new AuthenticatedSocket(dial.channel, Handshake.ofAgent(secret, greeting, challenge, master));
        } catch (IOException e) {
            dial.failure = e;
        }
        return dial;
    }

    private static IOException failure(List<Dial> dials) {
        StringJoiner reasons = new StringJoiner(", ").setEmptyValue("it has no address");
        IOException cause = null;
        for (Dial dial : dials) {
            IOException known = dial.failure;
            IOException failure = known == null ? new SocketTimeoutException("no answer") : known;
            reasons.add(dial.address + " (" + failure.getMessage() + ")");
            if (cause == null || cause instanceof Handshake.WrongSecret) {
                cause = failure;
            }
        }
        return new IOException(reasons.toString(), cause);
    }

    private static final class Dial {
        final String address;
        final SocketChannel channel;
        volatile @Nullable AuthenticatedSocket authenticated;
        volatile @Nullable IOException failure;

        Dial(String address, SocketChannel channel) {
            this.address = address;
            this.channel = channel;
        }
    }
}
