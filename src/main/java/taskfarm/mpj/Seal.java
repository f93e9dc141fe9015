package taskfarm.mpj;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import javax.crypto.Mac;
import taskfarm.protocol.Secret;

/**
 * Authenticates one stream of frames. A sealed frame is its payload, then a MAC of its number in the stream and that
 * payload. Both ends count, so a frame that is replayed, dropped or moved fails like one that is altered. The key
 * belongs to one stream in one direction of one link. One thread at a time may use a seal.
 */
public final class Seal {
    /** The bytes that sealing adds. */
    public static final int LENGTH = 32;

    private final Mac mac;
    private final ByteBuffer number = ByteBuffer.allocate(Long.BYTES);
    private long frames;

    Seal(Secret key) {
        mac = key.mac();
    }

    /** Fills in the last {@link #LENGTH} bytes of the next frame, whose payload comes before them. */
    public void apply(byte[] frame) {
        int payload = frame.length - LENGTH;
        System.arraycopy(next(frame, payload), 0, frame, payload, LENGTH);
    }

    /** The payload of the next frame, which is the first {@code length} bytes of the buffer. */
    public byte[] open(byte[] buffer, int length) throws IOException {
        int payload = length - LENGTH;
        if (payload < 0 || !MessageDigest.isEqual(next(buffer, payload), Arrays.copyOfRange(buffer, payload, length))) {
            throw new IOException("a frame was altered, replayed or lost on the way");
        }
        return Arrays.copyOf(buffer, payload);
    }

    private byte[] next(byte[] frame, int payload) {
        mac.update(number.putLong(0, frames++).array());
        mac.update(frame, 0, payload);
        return mac.doFinal();
    }
}
