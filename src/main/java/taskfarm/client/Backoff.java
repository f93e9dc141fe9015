package taskfarm.client;

import java.time.Duration;

/** When to ask a server that is everyone's: ever more rarely while nothing happens. */
public final class Backoff {
    private final long soonest;
    private final long latest;
    private long interval;
    private long askedAt;

    public Backoff(Duration soonest, Duration latest) {
        this.soonest = soonest.toNanos();
        this.latest = latest.toNanos();
        this.askedAt = System.nanoTime() - this.soonest;
    }

    public boolean isDue() {
        return left().isZero();
    }

    public Duration left() {
        return Duration.ofNanos(Math.max(0, Math.max(soonest, interval) - (System.nanoTime() - askedAt)));
    }

    public void asked() {
        askedAt = System.nanoTime();
        interval = Math.min(Math.max(soonest, interval * 3 / 2), latest);
    }

    /** Something has happened. */
    public void expectNews() {
        interval = 0;
    }
}
