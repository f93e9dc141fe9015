package taskfarm.workflow;

import java.time.Duration;

/** When to ask a server that is everyone's: ever more rarely while nothing happens. */
final class Backoff {
    private final long soonest;
    private final long latest;
    private long interval;
    private long askedAt;

    Backoff(Duration soonest, Duration latest) {
        this.soonest = soonest.toNanos();
        this.latest = latest.toNanos();
        this.askedAt = System.nanoTime() - this.soonest;
    }

    boolean isDue() {
        return left().isZero();
    }

    Duration left() {
        return Duration.ofNanos(Math.max(0, Math.max(soonest, interval) - (System.nanoTime() - askedAt)));
    }

    void asked() {
        askedAt = System.nanoTime();
        interval = Math.min(Math.max(soonest, interval * 3 / 2), latest);
    }

    /** Something has happened. */
    void expectNews() {
        interval = 0;
    }
}
