package taskfarm.state;

/**
 * Tells a bad host from bad jobs, by comparing a host's failures since its last success with what the other hosts did
 * meanwhile. Running attempts count as not failed, since a broken host can fail the whole list before any other host
 * ends a job.
 */
public final class HostHealth {
    private static final int MIN_FAILURES = 4;
    private static final double MIN_FAILURE_RATE = 0.25;
    /** The natural logarithm of the odds against a sound host doing this badly. */
    private static final double SUSPICIOUS = 9;

    private static final int EVIDENCE_TO_BLAME = 3;

    private final AttemptCounts own;
    private final AttemptCounts all;
    private long othersFailuresBefore;
    private long othersSuccessesBefore;
    private long lastEvidenceId;
    /**
     * The evidence against the host in its current run of failures: how often a later attempt succeeded elsewhere
     * between two of them, or a job that had failed here succeeded elsewhere.
     */
    private int evidence;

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
            lastEvidenceId = attemptId;
            evidence = 0;
        } else if (latestSuccessId > lastEvidenceId) {
            lastEvidenceId = attemptId;
            evidence++;
        }
    }

    /** Called before the counts include the success. */
    void succeeded() {
        rampUp = isBad() ? 1 : rampUp == 0 || rampUp > 1 << 20 ? 0 : rampUp * 2;
    }

    /** A job that had failed here succeeded on another host. */
    void succeededElsewhere() {
        evidence++;
    }

    /** How many attempts the host may run at once. While it recovers from being bad, each success doubles the limit. */
    public int concurrencyLimit() {
        return rampUp == 0 ? Integer.MAX_VALUE : rampUp * 2;
    }

    /** Whether it fails far more than the others, so that it gets only probes. */
    public boolean isSuspect() {
        if (own.streak < MIN_FAILURES) {
            return false;
        }
        double othersFailed = all.failures - own.failures - othersFailuresBefore;
        double othersDidNot = all.successes - own.successes - othersSuccessesBefore + all.running - own.running;
        double attempts = (double) own.streak + own.running;
        double here = own.streak / attempts;
        double elsewhere = (othersFailed + 1) / (othersFailed + othersDidNot + 2);
        return here >= MIN_FAILURE_RATE && here > elsewhere && attempts * divergence(here, elsewhere) > SUSPICIOUS;
    }

    /** Being suspect is not enough, since a series of bad jobs may all have gone to the only host with free workers. */
    boolean isBad() {
        return evidence >= EVIDENCE_TO_BLAME && isSuspect();
    }

    /**
     * The Kullback-Leibler divergence. Times the number of trials, it is the exponent of Chernoff's bound on the
     * binomial tail.
     */
    private static double divergence(double seen, double expected) {
        double rest = seen == 1 ? 0 : (1 - seen) * Math.log((1 - seen) / (1 - expected));
        return seen * Math.log(seen / expected) + rest;
    }

    void walk(Image image) {
        othersFailuresBefore = image.of(othersFailuresBefore);
        othersSuccessesBefore = image.of(othersSuccessesBefore);
        lastEvidenceId = image.of(lastEvidenceId);
        evidence = image.of(evidence);
        rampUp = image.of(rampUp);
    }
}
