package taskfarm.protocol;

import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** What the master and the agents of one run know and nobody else does: 256 random bits. */
public final class Secret {
    private static final int BYTES = 32;

    /** Servers have instructions for SHA-256, which matters since a master of many hosts authenticates every frame. */
    private static final String ALGORITHM = "HmacSHA256";

    private static final SecureRandom RANDOM = new SecureRandom();

    private final byte[] key;

    public Secret(byte[] key) {
        this.key = key;
    }

    public static Secret generate() {
        return new Secret(random(BYTES));
    }

    /**
     * Reads what {@link #text} wrote, with or without white space around it.
     *
     * @throws IllegalArgumentException if it is anything else; the message quotes none of it
     */
    public static Secret parse(String text) {
        String digits = text.strip();
        boolean wellFormed = digits.length() == 2 * BYTES;
        for (int i = 0; i < digits.length(); i++) {
            wellFormed &= HexFormat.isHexDigit(digits.charAt(i));
        }
        if (!wellFormed) {
            throw new IllegalArgumentException("a secret is " + 2 * BYTES + " hexadecimal digits");
        }
        return new Secret(HexFormat.of().parseHex(digits));
    }

    public String text() {
        return HexFormat.of().formatHex(key);
    }

    @Override
    public String toString() {
        return "Secret[hidden]";
    }

    public Mac mac() {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(key, ALGORITHM));
            return mac;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this Java has no " + ALGORITHM, e);
        }
    }

    public static byte[] random(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }
}
