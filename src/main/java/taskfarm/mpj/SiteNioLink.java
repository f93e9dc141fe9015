package taskfarm.mpj;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import taskfarm.os.Threads;
import taskfarm.protocol.Link;

/** A link in a site's niodev world. Its MPI calls hang once any rank has died, so threads of its own make them. */
final class SiteNioLink implements Link {
    private static final byte[] END = new byte[0];
    private static final Duration FLUSH = Duration.ofSeconds(1);

    private final BlockingQueue<byte[]> outgoing = new LinkedBlockingQueue<>();
    private final BlockingQueue<byte[]> incoming = new LinkedBlockingQueue<>();
    private final Thread sender;

    SiteNioLink(Rank rank, int peer, CompletableFuture<?> worldBroken) {
        sender = Threads.start("mpj-send", () -> sendAll(rank, peer));
        Threads.start("mpj-receive", () -> receiveAll(rank, peer));
        var unused = worldBroken.thenRun(() -> incoming.add(END));
    }

    @Override
    public void send(byte[] frame) {
        outgoing.add(frame);
    }

    @Override
    public byte[] receive() throws IOException {
        try {
            byte[] frame = incoming.take();
            if (frame.length == 0) {
                throw new IOException("a rank ended, and with it MPJ Express's whole world");
            }
            return frame;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    @Override
    public void close() {
        outgoing.add(END);
        Threads.await(sender, FLUSH);
        incoming.add(END);
    }

    private void sendAll(Rank rank, int peer) {
        try {
            for (byte[] frame = outgoing.take(); frame.length > 0; frame = outgoing.take()) {
                rank.send(frame, peer);
            }
        } catch (InterruptedException | RuntimeException e) {
            incoming.add(END);
        }
    }

    private void receiveAll(Rank rank, int peer) {
        byte[] buffer = new byte[MAX_FRAME];
        try {
            while (true) {
                incoming.add(Arrays.copyOf(buffer, rank.receive(buffer, peer)));
            }
        } catch (RuntimeException e) {
            incoming.add(END);
        }
    }
}
