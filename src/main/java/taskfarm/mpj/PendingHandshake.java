package taskfarm.mpj;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.protocol.Secret;

/** The master's side of one connection's handshake, a step at a time. It never reads past the handshake. */
final class PendingHandshake {
    private final SocketChannel channel;
    private final long arrivalNanos = System.nanoTime();
    private ByteBuffer expected = ByteBuffer.allocate(Handshake.GREETING_LENGTH);
    private @Nullable Handshake handshake;

    PendingHandshake(SocketChannel channel) {
        this.channel = channel;
    }

    /** Takes in what has come, without blocking, and tells whether the caller has now proved the secret. */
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
        handshake =
                Handshake.ofMaster(secret, expected.array(), channel.socket().getLocalAddress());
        expected = ByteBuffer.allocate(Handshake.RESPONSE_LENGTH);
        if (channel.write(ByteBuffer.wrap(handshake.challenge())) < Handshake.CHALLENGE_LENGTH) {
            throw new IOException("a new connection has no room for the challenge");
        }
        return false;
    }

    /** The connection, once the caller has proved the secret. */
    Wire wire() {
        return new Wire(channel, Objects.requireNonNull(handshake));
    }

    Duration age() {
        return Duration.ofNanos(System.nanoTime() - arrivalNanos);
    }

    void close() {
        Quietly.close(channel);
    }
}
