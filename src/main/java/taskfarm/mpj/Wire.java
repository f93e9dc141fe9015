package taskfarm.mpj;

import java.nio.channels.SocketChannel;

/** A connection whose ends have proved the secret to each other. It carries one direction of a link. */
record Wire(SocketChannel channel, Handshake handshake) {
    void close() {
        Quietly.close(channel);
    }
}
