package taskfarm.process;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;

/** Native memory that is reused from job to job, and read and written without a call into C. */
final class NativeBlock implements AutoCloseable {
    private long address;
    private ByteBuffer bytes;
    private LongBuffer longs;

    NativeBlock(int size) {
        address = allocate(size);
        bytes = view(address, size);
        longs = bytes.asLongBuffer();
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
        longs = bytes.asLongBuffer();
        return true;
    }

    void putLongs(int index, long[] values) {
        longs.put(index, values);
    }

    void getLongs(int index, long[] values) {
        longs.get(index, values);
    }

    /** Stores one C string at the start of this block, and returns its address. */
    long putString(String raw) {
        byte[] text = new byte[raw.length() + 1];
        copy(raw, text, 0);
        reserve(text.length);
        bytes.put(0, text);
        return address;
    }

    /** Stores C strings one after another, and returns their addresses: 0 for a null, and a 0 at the end. */
    long[] putStrings(@Nullable String[] raw) {
        int length = 0;
        for (String word : raw) {
            length += word == null ? 0 : word.length() + 1;
        }
        reserve(length);
        byte[] text = new byte[length];
        long[] addresses = new long[raw.length + 1];
        for (int i = 0, offset = 0; i < raw.length; i++) {
            String word = raw[i];
            if (word != null) {
                addresses[i] = address + offset;
                offset = copy(word, text, offset) + 1;
            }
        }
        bytes.put(0, text);
        return addresses;
    }

    @Override
    public void close() {
        Native.free(address);
        address = 0;
        bytes = ByteBuffer.allocate(0);
        longs = LongBuffer.allocate(0);
    }

    /** Returns the offset just past the copied text. */
    @SuppressWarnings("deprecation") // it takes each char for a byte, which is right for raw text
    private static int copy(String raw, byte[] to, int offset) {
        int length = raw.length();
        raw.getBytes(0, length, to, offset);
        return offset + length;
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
