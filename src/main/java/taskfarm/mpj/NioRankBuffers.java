package taskfarm.mpj;

import java.lang.reflect.Field;
import mpjbuf.Buddy1BufferFactory;
import mpjbuf.BufferConstants;
import mpjbuf.BufferFactory;
import mpjbuf.RawBuffer;

/** MPJ's pool of direct memory for one world, with limits: niodev allocates whatever length it reads off the wire. */
final class NioRankBuffers extends Buddy1BufferFactory {
    private static final int LARGEST = 128 * 1024;

    /** Twice what a full window of frames can take. */
    private static final int TOTAL = 3 << 20;

    /** A first region of 256 KiB, in place of 8 MiB for each link. */
    private static final int FIRST_REGION_LEVELS = 12;

    private int inUse;

    static void install() throws ReflectiveOperationException {
        set(BufferConstants.class, "INIT_NUM_LEVELS", FIRST_REGION_LEVELS);
        set(BufferFactory.class, "factory", new NioRankBuffers());
    }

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

    private static void set(Class<?> owner, String name, Object value) throws ReflectiveOperationException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        field.set(null, value);
    }
}
