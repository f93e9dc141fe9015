package taskfarm.agent;

import java.time.Duration;
import java.time.Instant;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.Claim;
import taskfarm.os.ExitStatus;
import taskfarm.os.Platform;
import taskfarm.process.SystemPlatform;
import taskfarm.protocol.HeartbeatMonitor;

/**
 * Starts a master in this allocation when a run of {@code --allocations} has none. Every allocation has a standby, and
 * several may start one at once, since only one of those can make the next claim. To start one in error, beside a master
 * that is only slow, costs a few seconds and does no harm. It counts its looks and reads no clock, so the time for which
 * it was itself suspended is no silence.
 */
public final class Standby {
    /** How a master's process ends where it has left the run to another on purpose. */
    public static final int HANDED_OVER = ExitStatus.OUT_OF_TIME;

    private static final Duration LOOK_AGAIN = Duration.ofMillis(200);

    /** The allocation with the most of its time left waits least, so that the master seldom has to move again. */
    private static final Duration LONGEST_DEFERENCE = Duration.ofSeconds(1);

    private final Supplier<Claim> claims;
    private final IntUnaryOperator master;
    private final Duration patience;
    private final Platform platform;
    private final Instant began;
    private final @Nullable Instant end;
    private volatile Candidate last = new Candidate(0, false, ExitStatus.OK, 0);
    private volatile boolean closed;

    /** @param failures of the candidates up to this one, in a row */
    private record Candidate(int number, boolean runs, int status, int failures) {}

    /**
     * @param master runs a master that tries for the claim with this number, and returns its exit status
     * @param end of this allocation
     */
    public Standby(
            Supplier<Claim> claims,
            IntUnaryOperator master,
            Duration hostTimeout,
            @Nullable Instant end,
            Platform platform) {
        this.claims = claims;
        this.master = master;
        this.patience = HeartbeatMonitor.takeover(hostTimeout);
        this.platform = platform;
        this.began = platform.instant();
        this.end = end;
    }

    public Standby(Supplier<Claim> claims, IntUnaryOperator master, Duration hostTimeout, @Nullable Instant end) {
        this(claims, master, hostTimeout, end, SystemPlatform.INSTANCE);
    }

    public void start() {
        platform.start("standby", this::watch);
    }

    /** Starts no further master. */
    public void close() {
        closed = true;
    }

    /** How many of its masters in a row have ended with an error. */
    public int failures() {
        return last.failures();
    }

    private void watch() {
        Claim seen = null;
        Duration unchanged = Duration.ZERO;
        for (Claim claim = claims.get(); !closed; claim = claims.get()) {
            Candidate own = last;
            boolean isTrying = own.runs() && own.number() > claim.master();
            unchanged = claim.equals(seen) && !isTrying ? unchanged.plus(LOOK_AGAIN) : Duration.ZERO;
            seen = claim;
            Duration wait = waitFor(claim, own);
            if (!isTrying && wait != null && unchanged.compareTo(wait) >= 0) {
                run(new Candidate(claim.master() + 1, true, ExitStatus.OK, own.failures()));
            }
            platform.sleep(LOOK_AGAIN);
        }
    }

    /** For how long the claim must have stood still; null for ever. */
    private @Nullable Duration waitFor(Claim claim, Candidate own) {
        boolean isOwnLast = !own.runs() && own.number() >= claim.master() && own.number() > 0;
        if (claim.standing() == Claim.Standing.OVER || claim.standing() == Claim.Standing.FOREIGN) {
            return null;
        } else if (isOwnLast && own.status() > ExitStatus.ofSignal(0)) {
            return Duration.ZERO;
        } else if (isOwnLast && own.status() != ExitStatus.OK) {
            // It has failed, or is cut off, so any other allocation is a better place.
            return patience.multipliedBy(2);
        }
        return claim.standing() == Claim.Standing.HELD ? patience.plus(deference()) : deference();
    }

    private Duration deference() {
        double used = end == null
                ? 0
                : (double) Duration.between(began, platform.instant()).toMillis()
                        / Math.max(1, Duration.between(began, end).toMillis());
        return Duration.ofMillis((long) (LONGEST_DEFERENCE.toMillis() * Math.min(1, used)));
    }

    private void run(Candidate next) {
        last = next;
        platform.start("master-process", () -> {
            int status = master.applyAsInt(next.number());
            boolean failed = status != ExitStatus.OK && status != HANDED_OVER;
            if (last.number() == next.number()) {
                last = new Candidate(next.number(), false, status, failed ? next.failures() + 1 : 0);
            }
        });
    }
}
