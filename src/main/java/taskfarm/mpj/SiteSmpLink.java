package taskfarm.mpj;

import java.util.Arrays;
import taskfarm.protocol.Link;

/** A link in a site's smpdev world. It can't fail, and only threads of its rank's group may use it. */
final class SiteSmpLink implements Link {
    private final Rank rank;
    private final int peer;
    private final byte[] buffer = new byte[MAX_FRAME];

    SiteSmpLink(Rank rank, int peer) {
        this.rank = rank;
        this.peer = peer;
    }

    @Override
    public void send(byte[] frame) {
        synchronized (rank) {
            rank.post(frame, peer);
        }
    }

    @Override
    public byte[] receive() {
        return Arrays.copyOf(buffer, rank.receive(buffer, peer));
    }

    /** smpdev can't cancel a receive, so the world ends with the JVM. */
    @Override
    public void close() {}
}
