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
 * The loopback port where niodev asks, during {@code Init}, where the other ranks are. It calls those of lower rank,
 * and since it already has its connections, the answer gives every rank its own number. That answer is no secret and
 * nothing is read, so it doesn't matter who else calls.
 */
final class Rendezvous implements Closeable {
    private static final int MAX_CALLERS = 256;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(1);

    private final ServerSocket server;
    private final String answer;

    /** Kept open to the end: closing over unread bytes would reset the connection before niodev has the answer. */
    private final Queue<Socket> callers = new ArrayDeque<>();

    Rendezvous(int rank) throws IOException {
        server = new ServerSocket(0, MAX_CALLERS, InetAddress.getLoopbackAddress());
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

    /** Answers callers until {@link #stop}. */
    void serve() {
        while (!server.isClosed()) {
            try {
                Socket caller = server.accept();
                callers.add(caller);
                new DataOutputStream(caller.getOutputStream()).writeUTF(answer);
            } catch (IOException e) {
                // Stopped, short of descriptors, or a stranger who has left.
                if (!server.isClosed()) {
                    Threads.pause(PAUSE_AFTER_FAILURE);
                }
            }
            if (callers.size() > MAX_CALLERS) {
                Quietly.close(callers.remove());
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
        callers.forEach(Quietly::close);
    }
}
