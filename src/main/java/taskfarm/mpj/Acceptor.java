package taskfarm.mpj;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import taskfarm.mpj.Handshake.Direction;
import taskfarm.os.Threads;
import taskfarm.protocol.Secret;

/**
 * The master's listening port. One non-blocking thread takes every connection through the handshake, so a stranger
 * costs a descriptor and a few bytes, and only until it times out or newer connections push it out.
 */
final class Acceptor {
    static final int MAX_PENDING = 1024;

    private static final int BACKLOG = 4096;
    private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration SWEEP_PERIOD = Duration.ofSeconds(1);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(20);

    private final Secret secret;
    private final ServerSocketChannel server;
    private final Selector selector;

    /** Connections that are in the handshake or waiting for their link's other half, oldest first. */
    private final Set<PendingHandshake> pending = new LinkedHashSet<>();

    private final Map<UUID, PendingHandshake> unpaired = new HashMap<>();

    private Acceptor(Secret secret, ServerSocketChannel server, Selector selector) {
        this.secret = secret;
        this.server = server;
        this.selector = selector;
    }

    static Acceptor open(Secret secret, InetSocketAddress bind) throws IOException {
        ServerSocketChannel server = ServerSocketChannel.open();
        try {
            server.bind(bind, BACKLOG).configureBlocking(false);
            Selector selector = Selector.open();
            server.register(selector, SelectionKey.OP_ACCEPT);
            return new Acceptor(secret, server, selector);
        } catch (IOException e) {
            Quietly.close(server);
            throw e;
        }
    }

    /** Hands each link's connections to {@code admit}, which must not block: first the one that leads to the master. */
    void start(BiConsumer<AuthenticatedSocket, AuthenticatedSocket> admit) {
        Threads.start("acceptor", () -> serve(admit));
    }

    int port() {
        return server.socket().getLocalPort();
    }

    void close() {
        Quietly.close(server);
        Quietly.close(selector);
    }

    private void serve(BiConsumer<AuthenticatedSocket, AuthenticatedSocket> admit) {
        try {
            while (true) {
                selector.select(key -> handle(key, admit), pending.isEmpty() ? 0 : SWEEP_PERIOD.toMillis());
                dropExpired();
            }
        } catch (IOException | ClosedSelectorException closed) {
            close();
            pending.forEach(PendingHandshake::close);
        }
    }

    private void handle(SelectionKey key, BiConsumer<AuthenticatedSocket, AuthenticatedSocket> admit) {
        if (!(key.attachment() instanceof PendingHandshake connection)) {
            accept();
            return;
        }
        try {
            if (connection.advance(secret)) {
                key.cancel();
                pair(connection, admit);
            }
        } catch (IOException stranger) {
            drop(connection);
        }
    }

    private void accept() {
        SocketChannel channel = null;
        try {
            channel = server.accept();
            if (channel != null) {
                PendingHandshake connection = new PendingHandshake(channel);
                channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, connection);
                pending.add(connection);
            }
        } catch (IOException | ClosedSelectorException e) {
            Quietly.close(channel);
            // Probably out of descriptors, and the port stays ready until some are freed.
            if (!pending.isEmpty()) {
                drop(pending.iterator().next());
            }
            Threads.pause(PAUSE_AFTER_FAILURE);
        }
    }

    private void pair(PendingHandshake connection, BiConsumer<AuthenticatedSocket, AuthenticatedSocket> admit) {
        AuthenticatedSocket authenticated = connection.authenticated();
        PendingHandshake first = unpaired.remove(authenticated.handshake().link());
        if (first == null) {
            unpaired.put(authenticated.handshake().link(), connection);
        } else if (first.authenticated().handshake().direction() == Direction.TO_MASTER
                && authenticated.handshake().direction() == Direction.TO_AGENT) {
            pending.remove(first);
            pending.remove(connection);
            admit.accept(first.authenticated(), authenticated);
        } else {
            drop(first);
            drop(connection);
        }
    }

    private void dropExpired() {
        while (!pending.isEmpty()) {
            PendingHandshake oldest = pending.iterator().next();
            if (pending.size() <= MAX_PENDING && oldest.age().compareTo(HANDSHAKE_TIMEOUT) < 0) {
                return;
            }
            drop(oldest);
        }
    }

    private void drop(PendingHandshake connection) {
        pending.remove(connection);
        unpaired.values().remove(connection);
        connection.close();
    }

    /** The master's side of one connection's handshake, a step at a time. It never reads past the handshake. */
    private static final class PendingHandshake {
        private final SocketChannel channel;
        private final long arrivalNanos = System.nanoTime();
        private ByteBuffer expected = ByteBuffer.allocate(Handshake.GREETING_LENGTH);
        private @Nullable Handshake handshake;

        PendingHandshake(SocketChannel channel) {
            this.channel = channel;
        }

        /** Reads what has arrived, without blocking, and returns whether the peer has now proved the secret. */
        boolean advance(Secret secret) throws IOException {
            if (channel.read(expected) < 0) {
                throw new EOFException();
            }
            if (expected.hasRemaining()) {
                return false;
            }
            if (handshake != null) {
                handshake.verify(expected.array());
                return true;
            }
            handshake = Handshake.ofMaster(
                    secret, expected.array(), channel.socket().getLocalAddress());
            expected = ByteBuffer.allocate(Handshake.RESPONSE_LENGTH);
            if (channel.write(ByteBuffer.wrap(handshake.challenge())) < Handshake.CHALLENGE_LENGTH) {
                throw new IOException("a new connection has no room for the challenge");
            }
            return false;
        }

        /** The connection, once the peer has proved the secret. */
        AuthenticatedSocket authenticated() {
            return new AuthenticatedSocket(channel, Objects.requireNonNull(handshake));
        }

        Duration age() {
            return Duration.ofNanos(System.nanoTime() - arrivalNanos);
        }

        void close() {
            Quietly.close(channel);
        }
    }
}
