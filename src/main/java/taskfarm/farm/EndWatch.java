package taskfarm.farm;

import java.time.Instant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Threads;

/**
 * Decides when to ask again for the end of the allocation, which a new limit or a suspension moves: seldom, then each
 * time that half of the time to act on it has gone. It belongs to the master's step; times are epoch milliseconds.
 */
final class EndWatch {
    private static final long LONGEST_WAIT = 300_000;
    private static final long SHORTEST_WAIT = 2_000;
    /** Steps are never this far apart, unless the master was suspended or stalled. */
    private static final long GAP = 2_000;

    private final Runnable ask;
    private long askedAt;
    private long steppedAt;
    private boolean asking;
    private boolean woke;
    private boolean askedSinceWaking;

    EndWatch(Runnable ask, long now) {
        this.ask = ask;
        askedAt = now;
        steppedAt = now;
    }

    static EndWatch of(Supplier<@Nullable Instant> question, Inbox inbox, long now) {
        return new EndWatch(() -> Threads.start("ask-end", () -> inbox.post(new Input.Ends(question.get()))), now);
    }

    /**
     * Asks where that is due. Returns false from a suspension that has used up a good part of the time until the next
     * answer: meanwhile the known end would stop or hold back jobs for nothing.
     */
    boolean isTrusted(long now, long actAt) {
        long gap = now - steppedAt;
        if (gap > GAP && actAt > steppedAt && gap > (actAt - now) / 10) {
            woke = true;
            askedSinceWaking = false;
        }
        steppedAt = now;
        long wait = actAt > now ? Math.max(SHORTEST_WAIT, Math.min(LONGEST_WAIT, actAt - now)) : LONGEST_WAIT;
        if (!asking && (woke || now - askedAt >= wait)) {
            asking = true;
            askedSinceWaking = true;
            askedAt = now;
            ask.run();
        }
        return !woke;
    }

    void answered() {
        asking = false;
        woke &= !askedSinceWaking;
    }
}
