package taskfarm.mpj;

import mpjbuf.Buddy1BufferFactory;
import mpjbuf.RawBuffer;

/** MPJ's pool of direct memory for one world, with limits: niodev allocates whatever length it reads off the wire. */
final class NioRankBuffers extends Buddy1BufferFactory {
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
