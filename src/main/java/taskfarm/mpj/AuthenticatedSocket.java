package taskfarm.mpj;

import java.nio.channels.SocketChannel;

/** A connection whose ends have proved the secret to each other. It carries one direction of a link. */
record AuthenticatedSocket(SocketChannel channel, Handshake handshake) {
    void close() {
        Quietly.close(channel);
    }
}
