package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Platform;

/**
 * Decides when to ask again for the end of the allocation, which a new limit or a suspension moves: seldom, then each
 * time that half of the time to act on it has gone. All but {@link #beat} and {@link #doubt} belongs to the master's step; times
 * are epoch milliseconds.
 */
final class AllocationEndWatch {
    private static final long LONGEST_WAIT = 300_000;
    private static final long SHORTEST_WAIT = 2_000;
    private static final Duration PULSE = Duration.ofMillis(200);
    /** Beats are never this far apart, unless the whole process was frozen. */
    private static final long GAP = 2_000;

    private final Runnable ask;
    private long askedAt;
    private long beatAt;
    private long frozenAt;
    private long frozenFor;
    private boolean asking;
    private boolean woke;
    private volatile boolean doubted;
    private boolean askedSinceWaking;

    AllocationEndWatch(Runnable ask, long now) {
        this.ask = ask;
        askedAt = now;
        beatAt = now;
    }

    static AllocationEndWatch of(Supplier<@Nullable Instant> question, Inbox inbox, Platform clock) {
        Executor threads = work -> clock.start("ask-end", work);
        AllocationEndWatch watch = new AllocationEndWatch(() -> put(question, threads, inbox), clock.millis());
        // It touches no file, so it goes on while a step is stalled by the journal or the terminal.
        clock.start("pulse", () -> {
            while (true) {
                clock.sleep(PULSE);
                watch.beat(clock.millis());
            }
        });
        return watch;
    }

    /** Always posts a reply. While jobs fill {@code ulimit -u}, starting a thread throws OutOfMemoryError. */
    static void put(Supplier<@Nullable Instant> question, Executor threads, Inbox inbox) {
        orUnanswered(
                inbox,
                () -> threads.execute(
                        () -> orUnanswered(inbox, () -> inbox.post(new MasterInput.Ends(question.get())))));
    }

    private static void orUnanswered(Inbox inbox, Runnable work) {
        try {
            work.run();
        } catch (RuntimeException | Error failure) {
            inbox.post(new MasterInput.EndUnanswered());
        }
    }

    /** The step beats too, so whichever thread thaws first notes the freeze. */
    synchronized void beat(long now) {
        if (now - beatAt > GAP) {
            frozenAt = frozenFor == 0 ? beatAt : frozenAt;
            frozenFor += now - beatAt;
        }
        beatAt = Math.max(beatAt, now); // A stalled step brings an old time.
    }

    /** There are signs that the end has just moved, as it does when a job is preempted. */
    void doubt() {
        doubted = true;
    }

    /**
     * Asks where that is due. Returns false from a suspension that has used up a good part of the time until the next
     * answer: meanwhile the known end would stop or hold back jobs for nothing.
     */
    boolean isTrusted(long now, long actAt) {
        if (hasLostMuchTime(now, actAt)) {
            woke = true;
            askedSinceWaking = false;
        }
        long wait = actAt > now ? Math.max(SHORTEST_WAIT, Math.min(LONGEST_WAIT, actAt - now)) : LONGEST_WAIT;
        if (!asking && (woke || doubted || now - askedAt >= wait)) {
            doubted = false;
            asking = true;
            askedSinceWaking = true;
            askedAt = now;
            ask.run();
        }
        return !woke;
    }

    private synchronized boolean hasLostMuchTime(long now, long actAt) {
        beat(now);
        long lost = frozenFor;
        frozenFor = 0;
        return lost > 0 && actAt > frozenAt && lost > (actAt - now) / 10;
    }

    void answered() {
        asking = false;
        woke &= !askedSinceWaking;
    }
}
