package taskfarm.mpj;

import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import taskfarm.os.Threads;

/**
 * A loopback server that niodev asks, during {@code Init}, for the addresses of the other ranks. niodev connects to
 * those of lower rank. It already has its connections, so the answer gives every entry the asker's own rank. The answer
 * is no secret and nothing is read, so it doesn't matter who else connects.
 */
final class Rendezvous implements Closeable {
    private static final int MAX_CLIENTS = 256;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(1);

    private final ServerSocket server;
    private final String answer;

    /** Kept open to the end: closing over unread bytes would reset the connection before niodev has the answer. */
    private final Queue<Socket> clients = new ArrayDeque<>();

    Rendezvous(int rank) throws IOException {
        server = new ServerSocket(0, MAX_CLIENTS, InetAddress.getLoopbackAddress());
        answer = "#Peer Information" + (";unused@0@0@" + rank + "@0").repeat(2);
    }

    int port() {
        return server.getLocalPort();
    }

    /** The second argument of {@code MPI.Init}. */
    String configuration() {
        return "#Number of Processes;2;#Protocol Switch Limit;131072;#Server Name;"
                + server.getInetAddress().getHostAddress() + ";#Server Port;" + port();
    }

    /** Answers connections until {@link #stop}. */
    void serve() {
        while (!server.isClosed()) {
            try {
                Socket client = server.accept();
                clients.add(client);
                new DataOutputStream(client.getOutputStream()).writeUTF(answer);
            } catch (IOException e) {
                // Stopped, short of descriptors, or a stranger who has left.
                if (!server.isClosed()) {
                    Threads.pause(PAUSE_AFTER_FAILURE);
                }
            }
            if (clients.size() > MAX_CLIENTS) {
                Quietly.close(clients.remove());
            }
        }
    }

    /** Any thread may call it. */
    void stop() {
        Quietly.close(server);
    }

    @Override
    public void close() {
        stop();
        clients.forEach(Quietly::close);
    }
}
