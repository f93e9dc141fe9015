package taskfarm.mpj;

import java.lang.reflect.Field;
import mpi.MPI;
import mpi.Request;
import mpjbuf.Buddy1BufferFactory;
import mpjbuf.BufferConstants;
import mpjbuf.BufferFactory;
import mpjbuf.RawBuffer;
import mpjdev.javampjdev.MPJDev;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import xdev.niodev.NIODevice;

/**
 * A rank of a two-rank niodev world. MPJ keeps a world in static fields, so this class is loaded anew for each, along
 * with MPJ. It can reach only what is public in the rest of this package.
 */
public final class NioRank implements Communicator {
    /** A first region of 256 KiB of direct memory, in place of 8 MiB for each link. */
    private static final int FIRST_REGION_LEVELS = 12;

    private int peer;

    public NioRank() throws ReflectiveOperationException {
        // With a logger in place, Init ignores a site's log level. Debug logging writes files and can end the JVM.
        Logger logger = Logger.getLogger("mpj");
        logger.setLevel(Level.OFF);
        set(MPI.class, "logger", logger);
        set(BufferConstants.class, "INIT_NUM_LEVELS", FIRST_REGION_LEVELS);
        set(BufferFactory.class, "factory", new BoundedBufferPool());
    }

    @Override
    public Object device() {
        if (MPJDev.dev == null) {
            MPJDev.dev = new NIODevice();
        }
        return MPJDev.dev;
    }

    @Override
    public void init(int rank, String configuration) {
        peer = 1 - rank;
        MPI.Init(new String[] {Integer.toString(rank), configuration, "niodev"});
    }

    @Override
    public void send(byte[] message, int tag) {
        MPI.COMM_WORLD.Send(message, 0, message.length, MPI.BYTE, peer, tag);
    }

    @Override
    public PendingReceive post(byte[] buffer, int tag) {
        return new Posted(MPI.COMM_WORLD.Irecv(buffer, 0, buffer.length, MPI.BYTE, peer, tag));
    }

    private static void set(Class<?> owner, String name, Object value) throws ReflectiveOperationException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        field.set(null, value);
    }

    private record Posted(Request posted) implements PendingReceive {
        @Override
        public Object request() {
            return posted.req;
        }

        @Override
        public boolean arrived() {
            return posted.req.itest() != null;
        }

        @Override
        public int take() {
            return posted.Wait().Get_count(MPI.BYTE);
        }
    }

    /**
     * MPJ's pool of direct memory for one world, with limits: niodev allocates whatever length it reads off the wire.
     */
    private static final class BoundedBufferPool extends Buddy1BufferFactory {
        private static final int LARGEST = 128 * 1024;

        /** Twice what a full window of frames can take. */
        private static final int TOTAL = 3 << 20;

        private int inUse;

        @Override
        public synchronized RawBuffer createBuffer(int size) {
            if (size >= LARGEST || inUse + size > TOTAL) {
                throw new IllegalStateException("the other rank sent more than a link allows");
            }
            RawBuffer buffer = super.createBuffer(size);
            inUse += buffer.getCapacity();
            return buffer;
        }

        @Override
        public synchronized void destroyBuffer(RawBuffer buffer) {
            inUse -= buffer.getCapacity();
            super.destroyBuffer(buffer);
        }
    }
}
