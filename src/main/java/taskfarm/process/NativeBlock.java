package taskfarm.process;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;

/** Native memory that is reused from job to job, and read and written without a call into C. */
final class NativeBlock implements AutoCloseable {
    private long address;
    private ByteBuffer bytes;

    NativeBlock(int size) {
        address = allocate(size);
        bytes = view(address, size);
    }

    long address() {
        return address;
    }

    ByteBuffer bytes() {
        return bytes;
    }

    int size() {
        return bytes.capacity();
    }

    /** Makes room for {@code size} bytes. Where that moves the block, its contents are lost and this returns true. */
    boolean reserve(int size) {
        if (size <= size()) {
            return false;
        }
        long larger = allocate(2 * size);
        Native.free(address);
        address = larger;
        bytes = view(address, 2 * size);
        return true;
    }

    /** Writes a C string at {@code offset}, and returns the offset after it. */
    int put(int offset, String raw) {
        bytes.put(offset, Raw.bytes(raw)).put(offset + raw.length(), (byte) 0);
        return offset + raw.length() + 1;
    }

    /** Makes this block one C string, and returns its address. */
    long holding(String raw) {
        reserve(raw.length() + 1);
        put(0, raw);
        return address;
    }

    /** The C string that the block holds. */
    String text() {
        int length = 0;
        while (bytes.get(length) != 0) {
            length++;
        }
        return text(length);
    }

    String text(int length) {
        byte[] text = new byte[length];
        bytes.get(0, text);
        return Raw.of(text);
    }

    @Override
    public void close() {
        Native.free(address);
        address = 0;
        bytes = ByteBuffer.allocate(0);
    }

    private static long allocate(int size) {
        long allocated = Native.malloc(size);
        if (allocated == 0) {
            throw new FarmError("out of memory while starting a job; use fewer workers");
        }
        new Pointer(allocated).clear(size);
        return allocated;
    }

    private static ByteBuffer view(long address, int size) {
        return new Pointer(address).getByteBuffer(0, size).order(ByteOrder.nativeOrder());
    }
}
