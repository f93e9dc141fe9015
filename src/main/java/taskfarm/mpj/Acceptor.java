package taskfarm.mpj;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import taskfarm.mpj.Handshake.Direction;
import taskfarm.os.Threads;
import taskfarm.protocol.Secret;

/**
 * The hub's port. One thread that waits for nobody takes every caller through the handshake, so a stranger costs a
 * descriptor and a few bytes, and only until the time is up or newer callers need the room.
 */
final class Acceptor {
    static final int MAX_CALLERS = 1024;

    private static final int BACKLOG = 4096;
    private static final Duration CALLER_LIMIT = Duration.ofSeconds(30);
    private static final Duration SWEEP_PERIOD = Duration.ofSeconds(1);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(20);

    private final Secret secret;
    private final ServerSocketChannel server;
    private final Selector selector;

    /** Those whose connection is still ours, oldest first: in the handshake, or waiting for their link's other half. */
    private final Set<PendingHandshake> callers = new LinkedHashSet<>();

    private final Map<UUID, PendingHandshake> halves = new HashMap<>();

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
    void start(BiConsumer<Wire, Wire> admit) {
        Threads.start("hub", () -> serve(admit));
    }

    int port() {
        return server.socket().getLocalPort();
    }

    void close() {
        Quietly.close(server);
        Quietly.close(selector);
    }

    private void serve(BiConsumer<Wire, Wire> admit) {
        try {
            while (true) {
                selector.select(key -> handle(key, admit), callers.isEmpty() ? 0 : SWEEP_PERIOD.toMillis());
                sweep();
            }
        } catch (IOException | ClosedSelectorException closed) {
            close();
            callers.forEach(PendingHandshake::close);
        }
    }

    private void handle(SelectionKey key, BiConsumer<Wire, Wire> admit) {
        if (!(key.attachment() instanceof PendingHandshake caller)) {
            accept();
            return;
        }
        try {
            if (caller.advance(secret)) {
                key.cancel();
                pair(caller, admit);
            }
        } catch (IOException stranger) {
            dismiss(caller);
        }
    }

    private void accept() {
        SocketChannel channel = null;
        try {
            channel = server.accept();
            if (channel != null) {
                PendingHandshake caller = new PendingHandshake(channel);
                channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, caller);
                callers.add(caller);
            }
        } catch (IOException | ClosedSelectorException e) {
            Quietly.close(channel);
            // Probably out of descriptors, and the port stays ready until some are freed.
            if (!callers.isEmpty()) {
                dismiss(callers.iterator().next());
            }
            Threads.pause(PAUSE_AFTER_FAILURE);
        }
    }

    private void pair(PendingHandshake caller, BiConsumer<Wire, Wire> admit) {
        Wire wire = caller.wire();
        PendingHandshake first = halves.remove(wire.handshake().link());
        if (first == null) {
            halves.put(wire.handshake().link(), caller);
        } else if (first.wire().handshake().direction() == Direction.TO_MASTER
                && wire.handshake().direction() == Direction.TO_AGENT) {
            callers.remove(first);
            callers.remove(caller);
            admit.accept(first.wire(), wire);
        } else {
            dismiss(first);
            dismiss(caller);
        }
    }

    private void sweep() {
        while (!callers.isEmpty()) {
            PendingHandshake oldest = callers.iterator().next();
            if (callers.size() <= MAX_CALLERS && oldest.age().compareTo(CALLER_LIMIT) < 0) {
                return;
            }
            dismiss(oldest);
        }
    }

    private void dismiss(PendingHandshake caller) {
        callers.remove(caller);
        halves.values().remove(caller);
        caller.close();
    }
}
