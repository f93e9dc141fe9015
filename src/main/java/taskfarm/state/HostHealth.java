package taskfarm.state;

/**
 * Tells a bad host from bad jobs, by comparing a host's failures since its last success with what the other hosts did
 * meanwhile. Running attempts count as not failed, since a broken host can devour the list before any other ends a job.
 */
public final class HostHealth {
    private static final int LEAST_FAILURES = 4;
    private static final double LEAST_SHARE = 0.25;
    /** The natural logarithm of the odds against a sound host doing this badly. */
    private static final double SUSPICIOUS = 9;

    private static final int CONTRASTS_TO_BLAME = 3;

    private final AttemptCounts own;
    private final AttemptCounts all;
    private long othersFailuresBefore;
    private long othersSuccessesBefore;
    private long lastContrastId;
    private int contrasts;
    private int rampUp;

    HostHealth(AttemptCounts own, AttemptCounts all) {
        this.own = own;
        this.all = all;
    }

    /** Called before the counts include the failure. */
    void failed(long attemptId, long latestSuccessId) {
        rampUp = (rampUp + 1) / 2;
        if (own.streak == 0) {
            othersFailuresBefore = all.failures - own.failures;
            othersSuccessesBefore = all.successes - own.successes;
            lastContrastId = attemptId;
            contrasts = 0;
        } else if (latestSuccessId > lastContrastId) {
            lastContrastId = attemptId;
            contrasts++;
        }
    }

    /** Called before the counts include the success. */
    void succeeded() {
        rampUp = isBad() ? 1 : rampUp == 0 || rampUp > 1 << 20 ? 0 : rampUp * 2;
    }

    /** A job that had failed here succeeded on another host. */
    void succeededElsewhere() {
        contrasts++;
    }

    /** How many attempts the host may run at once, on its way back from being bad: twice as many with each success. */
    public int share() {
        return rampUp == 0 ? Integer.MAX_VALUE : rampUp * 2;
    }

    /** Whether it fails far more than the others, so that it gets only probes. */
    public boolean isSuspect() {
        if (own.streak < LEAST_FAILURES) {
            return false;
        }
        double othersFailed = all.failures - own.failures - othersFailuresBefore;
        double othersDidNot = all.successes - own.successes - othersSuccessesBefore + all.running - own.running;
        double attempts = (double) own.streak + own.running;
        double here = own.streak / attempts;
        double elsewhere = (othersFailed + 1) / (othersFailed + othersDidNot + 2);
        return here >= LEAST_SHARE && here > elsewhere && attempts * divergence(here, elsewhere) > SUSPICIOUS;
    }

    /** Suspicion is not enough, as a stretch of bad lines may all have gone to the one host that had room. */
    boolean isBad() {
        return contrasts >= CONTRASTS_TO_BLAME && isSuspect();
    }

    /** Kullback-Leibler; times the number of trials it is Chernoff's bound on the binomial tail. */
    private static double divergence(double seen, double expected) {
        double rest = seen == 1 ? 0 : (1 - seen) * Math.log((1 - seen) / (1 - expected));
        return seen * Math.log(seen / expected) + rest;
    }
}
