package taskfarm.state;

import taskfarm.job.Cause;

/**
 * How one build has fared on one host. A build that keeps failing there while another works is retired, and then gets
 * only an occasional job as a probe.
 */
public final class BuildHealth {
    private static final int FAILURES_UNPROVEN = 3;
    private static final int FAILURES_PROVEN = 8;
    private static final int SUCCESSES_BEFORE_PROBE = 16;
    private static final int MOST_DOUBLINGS = 6;

    final AttemptCounts counts = new AttemptCounts();
    private final AttemptCounts host;
    private long hostSuccessesAtFirstFailure;
    private long hostSuccessesAtLastFailure;
    private int failedProbes;

    BuildHealth(AttemptCounts host) {
        this.host = host;
    }

    public AttemptCounts counts() {
        return counts;
    }

    void end(Cause cause) {
        if (AttemptCounts.countsAsFailure(cause)) {
            if (counts.streak == 0) {
                hostSuccessesAtFirstFailure = counts.successes == 0 ? 0 : host.successes;
                failedProbes = 0;
            } else if (hasProbeIntervalPassed()) {
                failedProbes++;
            }
            hostSuccessesAtLastFailure = host.successes;
        }
        counts.end(cause);
    }

    /** Whether a failure here may well be the build's own. */
    public boolean isDoubtful() {
        return counts.successes == 0 || counts.streak >= FAILURES_UNPROVEN;
    }

    public boolean keepsFailing() {
        return counts.streak >= (counts.successes == 0 ? FAILURES_UNPROVEN : FAILURES_PROVEN);
    }

    /** Whether it keeps failing on this host while another build works. */
    public boolean isRetired() {
        return keepsFailing() && host.successes > hostSuccessesAtFirstFailure;
    }

    public boolean isProbeDue() {
        return counts.running == 0 && hasProbeIntervalPassed();
    }

    private boolean hasProbeIntervalPassed() {
        long rest = (long) SUCCESSES_BEFORE_PROBE << Math.min(failedProbes, MOST_DOUBLINGS);
        return host.successes - hostSuccessesAtLastFailure >= rest;
    }

    void walk(Image image) {
        counts.walk(image);
        hostSuccessesAtFirstFailure = image.of(hostSuccessesAtFirstFailure);
        hostSuccessesAtLastFailure = image.of(hostSuccessesAtLastFailure);
        failedProbes = image.of(failedProbes);
    }
}
