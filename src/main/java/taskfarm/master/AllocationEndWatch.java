package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Platform;

/**
 * Decides when to ask the batch system again for the end of the allocation, which a new limit or a suspension moves. It
 * asks every five minutes, and more often as the time to stop the jobs nears. Only {@link #beat} and {@link #askNow} may
 * be called outside the master's step. Times are epoch milliseconds.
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
    private volatile boolean mustAsk;
    private boolean askedSinceWaking;

    AllocationEndWatch(Runnable ask, long now) {
        this.ask = ask;
        askedAt = now;
        beatAt = now;
    }

    static AllocationEndWatch of(Supplier<@Nullable Instant> question, InputQueue inbox, Platform clock) {
        Executor threads = work -> clock.start("ask-end", work);
        AllocationEndWatch watch = new AllocationEndWatch(() -> askOnThread(question, threads, inbox), clock.millis());
        // It touches no file, so it goes on while a step is stalled by the journal.
        clock.start("pulse", () -> {
            while (true) {
                clock.sleep(PULSE);
                watch.beat(clock.millis());
            }
        });
        return watch;
    }

    /** Always posts a reply. While jobs fill {@code ulimit -u}, starting a thread throws OutOfMemoryError. */
    static void askOnThread(Supplier<@Nullable Instant> question, Executor threads, InputQueue inbox) {
        orUnanswered(
                inbox,
                () -> threads.execute(
                        () -> orUnanswered(inbox, () -> inbox.post(new MasterInput.NewEnd(question.get())))));
    }

    private static void orUnanswered(InputQueue inbox, Runnable work) {
        try {
            work.run();
        } catch (RuntimeException | Error failure) {
            inbox.post(new MasterInput.EndUnanswered());
        }
    }

    /** Notes a gap in time. Both the pulse thread and the step call it, as either may be the first to wake. */
    synchronized void beat(long now) {
        if (now - beatAt > GAP) {
            frozenAt = frozenFor == 0 ? beatAt : frozenAt;
            frozenFor += now - beatAt;
        }
        beatAt = Math.max(beatAt, now); // A stalled step brings an old time.
    }

    /** There are signs that the end has just moved, as it does when a job is preempted. */
    void askNow() {
        mustAsk = true;
    }

    /**
     * Asks the batch system where that is due, and returns whether the known end may be acted on. It may not after a long
     * suspension, until the answer has come, because the old end would stop jobs or hold them back for nothing.
     *
     * @param actAt when the known end next stops jobs
     */
    boolean isTrusted(long now, long actAt) {
        if (hasLostMuchTime(now, actAt)) {
            woke = true;
            askedSinceWaking = false;
        }
        long wait = actAt > now ? Math.max(SHORTEST_WAIT, Math.min(LONGEST_WAIT, actAt - now)) : LONGEST_WAIT;
        if (!asking && (woke || mustAsk || now - askedAt >= wait)) {
            mustAsk = false;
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
