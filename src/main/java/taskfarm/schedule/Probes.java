package taskfarm.schedule;

import taskfarm.job.Cause;

/** When a host that keeps failing gets another job: after some time or some successes elsewhere, ever more rarely. */
final class Probes {
    private static final long REST_MILLIS = 10_000;
    private static final long REST_SUCCESSES = 8;
    private static final int MOST_DOUBLINGS = 7;

    private long lastMillis;
    private long lastSuccesses;
    private int doublings;

    boolean isDue(long now, long successes) {
        return now - lastMillis >= REST_MILLIS << doublings || successes - lastSuccesses >= REST_SUCCESSES << doublings;
    }

    void sent(long now, long successes) {
        lastMillis = now;
        lastSuccesses = successes;
    }

    void ended(Cause cause) {
        doublings = cause == Cause.SUCCESS ? 0 : Math.min(MOST_DOUBLINGS, doublings + 1);
    }
}
