package taskfarm.mpj;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.Vector;
import org.jspecify.annotations.Nullable;

/**
 * Everything that depends on the insides of MPJ Express 0.44's {@code NIODevice}.
 *
 * <p>By default it trusts the first connections to its two ports as the other rank, whoever makes them. So it
 * gets two authenticated connections before {@code Init}, which then has nobody to wait for, and its ports are closed
 * before its selector thread can accept anyone.
 */
final class NioDevice {
    /** niodev's own value. A frame then leaves in one write, and the other end doesn't spin waiting for the rest. */
    private static final int SEND_BUFFER = 512 * 1024;

    private static final int SECTION_HEADER = 8;
    private static final int SECTION_LENGTH_OFFSET = 4;
    private static final byte SECTION_OF_BYTES = 0;

    private final ReflectiveAccess device;
    private final SocketChannel in;
    private final SocketChannel out;
    private volatile @Nullable Thread selectorThread;

    @SuppressWarnings("JdkObsolete") // The fields are Vectors.
    NioDevice(Object device, SocketChannel in, SocketChannel out) throws IOException {
        this.device = new ReflectiveAccess(device);
        this.in = in;
        this.out = out;
        in.configureBlocking(false);
        out.configureBlocking(true);
        out.setOption(StandardSocketOptions.TCP_NODELAY, true).setOption(StandardSocketOptions.SO_SNDBUF, SEND_BUFFER);
        this.device.set("readableChannels", new Vector<>(List.of(in)));
        this.device.set("writableChannels", new Vector<>(List.of(out)));
        // Only the protocol for long messages uses these. It allocates without limit and can end the JVM; without
        // them, a header that asks for it ends the selector thread, and so the link.
        this.device.set("recvMap", null);
        this.device.set("buffer_sem", null);
    }

    /** Adds callbacks to the start and end of the selector thread, which {@code Init} starts after the rendezvous. */
    void aroundSelector(Runnable onStart, Runnable onEnd) {
        Runnable select = device.get("selectorThread", Runnable.class);
        device.set("selectorThread", (Runnable) () -> {
            onStart.run();
            runSelector(select);
            onEnd.run();
        });
    }

    void stopSending() {
        Quietly.close(out);
    }

    /**
     * Safe at any time. It leaves the ports open until the selector thread runs, as {@code Init} would spin on a closed
     * one.
     */
    void close() {
        Quietly.close(in);
        Quietly.close(out);
        Thread thread = selectorThread;
        if (thread != null) {
            release();
            thread.interrupt();
        }
    }

    /** Closes all that {@code Init} has opened, once it has failed or started the selector thread. */
    void release() {
        closePorts();
        Quietly.close(in);
        Quietly.close(out);
        Quietly.close(device.find("selector", Closeable.class));
        Quietly.close(device.find("clientSock", Closeable.class));
    }

    /** Ends whichever wait for the other rank {@code Init} is in, so that it fails. */
    void wakeInit() {
        for (String name : List.of("worldReadableTable", "worldWritableTable")) {
            Object table = device.get(name, Object.class);
            synchronized (table) {
                table.notifyAll();
            }
        }
        Map<?, ?> posted = device.inner("recvQueue").get("map", Map.class);
        for (Object request : posted.values().toArray()) {
            new ReflectiveAccess(request).call("notifyMe");
        }
    }

    /** Refuses a message that is anything but plain bytes, before MPJ unpacks it and perhaps opens an object stream. */
    static void requireBytes(Object request, int capacity) throws IOException {
        ReflectiveAccess fields = new ReflectiveAccess(request);
        ByteBuffer message = fields.get("staticBuffer", ByteBuffer.class);
        int length = fields.get("sBufSize", Integer.class) - SECTION_HEADER;
        if (length < 0
                || length > capacity
                || message.get(0) != SECTION_OF_BYTES
                || message.getInt(SECTION_LENGTH_OFFSET) != length) {
            throw new IOException("a frame was malformed or too long");
        }
    }

    private void runSelector(Runnable select) {
        selectorThread = Thread.currentThread();
        Thread.currentThread().setName("mpj-selector");
        try {
            closePorts();
            in.register(device.get("selector", Selector.class), SelectionKey.OP_READ);
            select.run();
        } catch (IOException | ClosedSelectorException | OutOfMemoryError ignored) {
            // Like every failure inside niodev's own loop, it ends this link and no other.
        }
        release();
        device.inner("sem").call("signal"); // The thread holds this lock if it ended in the middle of a message.
    }

    private void closePorts() {
        Quietly.close(device.find("writableServerChannel", Closeable.class));
        Quietly.close(device.find("readableServerChannel", Closeable.class));
    }
}
