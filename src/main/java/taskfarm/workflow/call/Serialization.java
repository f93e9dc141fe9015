package taskfarm.workflow.call;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Java serialization, for the Java API's private files alone. The farm's own JVMs refuse it altogether. */
public final class Serialization {
    // These tags can't be confused with an object stream, which starts with a negative byte.
    private static final byte INTEGER = 1;
    private static final byte LONG = 2;
    private static final byte DOUBLE = 3;

    private Serialization() {}

    public static byte[] of(@Nullable Object value) throws IOException {
        // A fast path for the usual arguments and results: in a newly started JVM each object stream costs 0.1 ms.
        if (value instanceof Integer number) {
            return plain(INTEGER, number);
        } else if (value instanceof Long number) {
            return plain(LONG, number);
        } else if (value instanceof Double number) {
            return plain(DOUBLE, Double.doubleToRawLongBits(number));
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(value);
        }
        return bytes.toByteArray();
    }

    /** The loader is asked first; by itself the stream would ask only the loader of this class. */
    public static @Nullable Object read(byte[] bytes, @Nullable ClassLoader loader)
            throws IOException, ClassNotFoundException {
        if (bytes.length == 1 + Long.BYTES && bytes[0] >= INTEGER && bytes[0] <= DOUBLE) {
            return plainValue(bytes[0], ByteBuffer.wrap(bytes).getLong(1));
        }
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes)) {
            @Override
            protected Class<?> resolveClass(ObjectStreamClass type) throws IOException, ClassNotFoundException {
                try {
                    return Class.forName(type.getName(), false, loader);
                } catch (ClassNotFoundException primitiveOrOurs) {
                    return super.resolveClass(type);
                }
            }
        }) {
            return in.readObject();
        }
    }

    private static byte[] plain(byte type, long bits) {
        return ByteBuffer.allocate(1 + Long.BYTES).put(type).putLong(bits).array();
    }

    private static Object plainValue(byte type, long bits) {
        return switch (type) {
            case INTEGER -> Integer.valueOf((int) bits);
            case LONG -> Long.valueOf(bits);
            default -> Double.valueOf(Double.longBitsToDouble(bits));
        };
    }
}
