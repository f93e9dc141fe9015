package taskfarm.mpj;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.UUID;
import javax.crypto.Mac;
import taskfarm.protocol.Secret;

/**
 * How both ends of a new connection prove that they know the secret. A link has a connection for each direction.
 *
 * <pre>
 * agent   greeting    magic (8), link (16), direction (1), nonce (16)
 * master  challenge   magic (8), nonce (16), master's proof (32)
 * agent   response    agent's proof (32)
 * </pre>
 *
 * Each proof and each key is a MAC of its own label, the greeting, the master's nonce and the master's address. The
 * nonces stop replay, the labels reflection, and the address a relay by someone who listens on the same port elsewhere.
 */
public final class Handshake {
    public static final int GREETING_LENGTH = 41;
    public static final int CHALLENGE_LENGTH = 56;
    public static final int RESPONSE_LENGTH = 32;

    private static final byte[] MAGIC = "taskfrm2".getBytes(US_ASCII);
    private static final int NONCE_LENGTH = 16;
    private static final int DIRECTION_OFFSET = 24;

    /** The way that frames will travel on a connection. */
    public enum Direction {
        TO_MASTER,
        TO_AGENT
    }

    /** The other end speaks our protocol, but with another secret. */
    public static final class WrongSecret extends IOException {
        private static final long serialVersionUID = 1;

        WrongSecret() {
            super("the secret is not that of the run which listens there");
        }
    }

    private final Secret secret;
    private final byte[] greeting;
    private final byte[] nonce;
    private final InetAddress master;

    private Handshake(Secret secret, byte[] greeting, byte[] nonce, InetAddress master) {
        this.secret = secret;
        this.greeting = greeting;
        this.nonce = nonce;
        this.master = master;
    }

    public static byte[] greeting(UUID link, Direction direction) {
        return ByteBuffer.allocate(GREETING_LENGTH)
                .put(MAGIC)
                .putLong(link.getMostSignificantBits())
                .putLong(link.getLeastSignificantBits())
                .put((byte) (direction == Direction.TO_MASTER ? 0 : 1))
                .put(Secret.random(NONCE_LENGTH))
                .array();
    }

    /** The master's side, for a greeting that came in on its address {@code master}. Nothing is proved yet. */
    public static Handshake ofMaster(Secret secret, byte[] greeting, InetAddress master) throws IOException {
        requireMagic(greeting);
        return new Handshake(secret, greeting, Secret.random(NONCE_LENGTH), master);
    }

    /** The agent's side, if the challenge that came from {@code master} proves the secret. */
    public static Handshake ofAgent(Secret secret, byte[] greeting, byte[] challenge, InetAddress master)
            throws IOException {
        requireMagic(challenge);
        byte[] nonce = Arrays.copyOfRange(challenge, MAGIC.length, MAGIC.length + NONCE_LENGTH);
        Handshake handshake = new Handshake(secret, greeting, nonce, master);
        requireEqual(handshake.challenge(), challenge);
        return handshake;
    }

    public byte[] challenge() {
        return ByteBuffer.allocate(CHALLENGE_LENGTH)
                .put(MAGIC)
                .put(nonce)
                .put(derive("master's proof"))
                .array();
    }

    public byte[] response() {
        return derive("agent's proof");
    }

    public void verify(byte[] response) throws WrongSecret {
        requireEqual(response(), response);
    }

    public UUID link() {
        ByteBuffer fields = ByteBuffer.wrap(greeting);
        return new UUID(fields.getLong(MAGIC.length), fields.getLong(MAGIC.length + Long.BYTES));
    }

    public Direction direction() {
        return greeting[DIRECTION_OFFSET] == 0 ? Direction.TO_MASTER : Direction.TO_AGENT;
    }

    /** A seal at the start of the named stream on this connection. */
    public Seal seal(String stream) {
        return new Seal(new Secret(derive("key of " + stream)));
    }

    private byte[] derive(String label) {
        Mac mac = secret.mac();
        mac.update(label.getBytes(US_ASCII));
        mac.update((byte) 0);
        mac.update(greeting);
        mac.update(nonce);
        return mac.doFinal(master.getAddress());
    }

    private static void requireMagic(byte[] message) throws IOException {
        if (!Arrays.equals(message, 0, MAGIC.length, MAGIC, 0, MAGIC.length)) {
            throw new IOException("the other end is another program, or another version of this one");
        }
    }

    private static void requireEqual(byte[] expected, byte[] actual) throws WrongSecret {
        if (!MessageDigest.isEqual(expected, actual)) {
            throw new WrongSecret();
        }
    }
}
