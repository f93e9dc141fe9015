package taskfarm.mpj;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import taskfarm.os.Threads;

/** A bad network between an agent and the test's master: it can change what the agent sends, or cut it off. */
final class FaultyRelay implements AutoCloseable {
    /** Applied to each piece that the agent sends. An exception cuts the connection. */
    volatile UnaryOperator<byte[]> fault = UnaryOperator.identity();

    private final ServerSocket server;

    FaultyRelay(InetAddress address, int port, int masterPort) throws IOException {
        server = new ServerSocket(port, 16, address);
        Threads.start("test-relay", () -> serve(masterPort));
    }

    int port() {
        return server.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private void serve(int masterPort) {
        try {
            while (true) {
                Socket agent = server.accept();
                Socket master = new Socket(LoopbackMaster.LOOPBACK, masterPort);
                Threads.start("test-relay", () -> copy(agent, master, piece -> fault.apply(piece)));
                Threads.start("test-relay", () -> copy(master, agent, UnaryOperator.identity()));
            }
        } catch (IOException closed) {
            Quietly.close(server);
        }
    }

    private static void copy(Socket from, Socket to, UnaryOperator<byte[]> change) {
        byte[] buffer = new byte[1 << 16];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
                to.getOutputStream().write(change.apply(Arrays.copyOf(buffer, length)));
            }
        } catch (IOException | IllegalStateException ignored) {
            // Both sockets are closed, which is how the ends learn of it.
        }
    }
}
