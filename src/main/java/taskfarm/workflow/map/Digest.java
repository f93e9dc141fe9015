package taskfarm.workflow.map;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import taskfarm.os.Raw;

/** SHA-256 of raw text. */
final class Digest {
    private final MessageDigest sha;

    Digest() {
        try {
            sha = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException inEveryJvm) {
            throw new IllegalStateException(inEveryJvm);
        }
    }

    /** Adds text together with its length, so that two fields give another digest than their concatenation. */
    Digest field(String text) {
        return part(text.length() + ":" + text);
    }

    Digest part(String text) {
        sha.update(Raw.bytes(text));
        return this;
    }

    String hex() {
        return HexFormat.of().formatHex(sha.digest());
    }
}
