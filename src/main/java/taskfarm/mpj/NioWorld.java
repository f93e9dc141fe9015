package taskfarm.mpj;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Threads;

/** One end of a two-rank niodev world, whose every wait can be ended, and which can be torn down at any moment. */
final class NioWorld {
    static final int MASTER = 0;
    static final int AGENT = 1;

    private static final Duration INIT_CHECK_PERIOD = Duration.ofMillis(20);

    /** The world is over, and nothing more will arrive. */
    static final class Ended extends IOException {
        private static final long serialVersionUID = 1;

        Ended() {
            super("the connection was closed");
        }
    }

    private final Communicator mpi;
    private final NioDevice device;
    private final Object sending = new Object();
    private final Object posting = new Object();
    private final Map<Integer, Communicator.PendingReceive> awaited = new ConcurrentHashMap<>();
    private boolean sendFailed;
    private volatile boolean ended;
    private volatile boolean initialized;
    private volatile @Nullable Throwable initFailure;

    private NioWorld(SocketChannel in, SocketChannel out) throws IOException {
        mpi = MpjClassLoader.ofNiodevRank();
        device = new NioDevice(mpi.device(), in, out);
    }

    /** Runs {@code MPI.Init} over two connections to the other rank, and closes them if it fails. */
    static NioWorld open(int rank, SocketChannel in, SocketChannel out, Duration limit) throws IOException {
        try {
            requireHostAddress();
            NioWorld world = new NioWorld(in, out);
            world.awaitInit(world.startInit(rank), limit);
            return world;
        } catch (IOException | RuntimeException e) {
            Quietly.close(in);
            Quietly.close(out);
            throw e;
        }
    }

    /**
     * If sending fails, this closes the outgoing connection. The other end then closes too, which ends {@link
     * #receive}.
     */
    void send(byte[] message, int tag) {
        synchronized (sending) {
            try {
                if (!sendFailed) {
                    mpi.send(message, tag);
                }
            } catch (RuntimeException e) {
                sendFailed = true; // niodev still holds its write lock, so another Send would hang.
                device.stopSending();
            }
        }
    }

    /**
     * Returns the length of the next message with this tag. Messages that arrived before the world ended are still
     * delivered. Only one thread may receive each tag.
     */
    int receive(byte[] buffer, int tag) throws IOException {
        try {
            Communicator.PendingReceive receive;
            synchronized (posting) {
                receive = mpi.post(buffer, tag);
            }
            awaited.put(tag, receive);
            awaitArrival(receive);
            NioDevice.requireBytes(receive.request(), buffer.length);
            return receive.take();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        } catch (RuntimeException e) {
            throw new IOException("MPJ Express could not receive a message", e);
        }
    }

    /** Skips {@code MPI.Finalize}, which would wait for the other rank. */
    void close() {
        device.close();
        end();
    }

    /** Replaces MPJ's own wait, which can't be ended: on an interrupt it prints the exception and waits on. */
    private void awaitArrival(Communicator.PendingReceive receive) throws Ended, InterruptedException {
        Object request = receive.request();
        synchronized (request) {
            while (!receive.arrived()) {
                if (ended) {
                    throw new Ended();
                }
                request.wait();
            }
        }
    }

    private void end() {
        ended = true;
        for (Communicator.PendingReceive receive : awaited.values()) {
            Object request = receive.request();
            synchronized (request) {
                request.notifyAll();
            }
        }
    }

    private Thread startInit(int rank) throws IOException {
        try (Rendezvous rendezvous = new Rendezvous(rank)) {
            device.aroundSelector(rendezvous::stop, this::end);
            Thread init = Threads.start("mpj-init", () -> init(rank, rendezvous));
            rendezvous.serve();
            return init;
        }
    }

    private void init(int rank, Rendezvous rendezvous) {
        try {
            mpi.init(rank, rendezvous.configuration());
            initialized = true;
        } catch (RuntimeException | Error e) {
            initFailure = e;
        } finally {
            rendezvous.stop();
            if (!initialized) {
                device.release();
            }
        }
    }

    private void awaitInit(Thread init, Duration limit) throws IOException {
        long deadline = System.nanoTime() + limit.toNanos();
        boolean interrupted = false;
        while (init.isAlive()) {
            if (interrupted || System.nanoTime() - deadline > 0) {
                close();
            }
            if (ended && init.getState() == Thread.State.WAITING) {
                device.wakeInit();
            }
            try {
                init.join(INIT_CHECK_PERIOD.toMillis());
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        if (initFailure instanceof Error error) {
            throw new IOException("MPJ Express could not start (" + error + ")", error);
        }
        if (!initialized) {
            throw new IOException("the other end hung up or fell silent while MPJ Express started", initFailure);
        }
    }

    /** niodev looks this up though it has no use for it, and would fail without saying what to do. */
    private static void requireHostAddress() throws IOException {
        try {
            InetAddress.getLocalHost();
        } catch (UnknownHostException e) {
            throw new IOException(
                    "MPJ Express needs this host's own name in /etc/hosts or DNS (" + e.getMessage() + ")", e);
        }
    }
}
