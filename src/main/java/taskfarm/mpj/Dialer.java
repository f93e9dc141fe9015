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
    Wire toMaster(List<String> addresses, Duration limit) throws IOException {
        return race(addresses, Direction.TO_MASTER, limit);
    }

    /** The second connection, to the same address as the first. */
    Wire toAgent(Wire first, Duration limit) throws IOException {
        return race(List.of(first.channel().socket().getInetAddress().getHostAddress()), Direction.TO_AGENT, limit);
    }

    private Wire race(List<String> addresses, Direction direction, Duration limit) throws IOException {
        List<Call> calls = new ArrayList<>();
        BlockingQueue<Call> ended = new LinkedBlockingQueue<>();
        Wire winner = null;
        SocketChannel kept = null;
        try {
            for (int i = 0; i < addresses.size() && winner == null; i++) {
                Call call = new Call(addresses.get(i), SocketChannel.open());
                calls.add(call);
                Threads.start("link-dialer", () -> ended.add(dial(call, direction)));
                winner = await(ended, calls, i + 1 < addresses.size() ? HEAD_START : limit);
            }
            if (winner == null) {
                throw failure(calls);
            }
            // Only now, since a hub that got the proof at two of its addresses couldn't tell which connection stays.
            winner.channel().socket().getOutputStream().write(winner.handshake().response());
            kept = winner.channel();
            return winner;
        } finally {
            for (Call call : calls) {
                if (!call.channel.equals(kept)) {
                    Quietly.close(call.channel);
                }
            }
        }
    }

    /** Waits until a call succeeds, all have failed or the time is up. */
    private static @Nullable Wire await(BlockingQueue<Call> ended, List<Call> calls, Duration limit)
            throws InterruptedIOException {
        long deadline = System.nanoTime() + limit.toNanos();
        try {
            while (calls.stream().anyMatch(call -> call.failure == null)) {
                Call call = ended.poll(deadline - System.nanoTime(), NANOSECONDS);
                if (call == null || call.wire != null) {
                    return call == null ? null : call.wire;
                }
            }
            return null;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    private Call dial(Call call, Direction direction) {
        try {
            InetAddress master = InetAddress.getByName(call.address);
            Socket socket = call.channel.socket();
            socket.setTcpNoDelay(true);
            socket.connect(new InetSocketAddress(master, port));
            byte[] greeting = Handshake.greeting(link, direction);
            socket.getOutputStream().write(greeting);
            byte[] challenge = socket.getInputStream().readNBytes(Handshake.CHALLENGE_LENGTH);
            if (challenge.length < Handshake.CHALLENGE_LENGTH) {
                throw new EOFException("the other end hung up");
            }
            call.wire = new Wire(call.channel, Handshake.ofAgent(secret, greeting, challenge, master));
        } catch (IOException e) {
            call.failure = e;
        }
        return call;
    }

    private static IOException failure(List<Call> calls) {
        StringJoiner reasons = new StringJoiner(", ").setEmptyValue("it has no address");
        IOException cause = null;
        for (Call call : calls) {
            IOException known = call.failure;
            IOException failure = known == null ? new SocketTimeoutException("no answer") : known;
            reasons.add(call.address + " (" + failure.getMessage() + ")");
            if (cause == null || cause instanceof Handshake.WrongSecret) {
                cause = failure;
            }
        }
        return new IOException(reasons.toString(), cause);
    }

    private static final class Call {
        final String address;
        final SocketChannel channel;
        volatile @Nullable Wire wire;
        volatile @Nullable IOException failure;

        Call(String address, SocketChannel channel) {
            this.address = address;
            this.channel = channel;
        }
    }
}
