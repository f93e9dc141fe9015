package taskfarm.schedule;

/** Leaves a job to a host with a better record, where one could take it. */
final class HostChoice {
    private static final int SOUND = 0;
    private static final int FAILED_LATELY = 1;
    private static final int FAILED_THIS_JOB = 2;
    private static final int SUSPECT = 3;

    private final Fleet fleet;
    private final TimeLeft timeLeft;
    private final Tally all;

    HostChoice(Fleet fleet, TimeLeft timeLeft, Tally all) {
        this.fleet = fleet;
        this.timeLeft = timeLeft;
        this.all = all;
    }

    boolean allows(Grant grant, Lane lane, Entry entry, long now) {
        String failedOn = lane.setbacks.failedOn();
        int rank = rank(grant, failedOn);
        return rank == SOUND
                || (failedOn.isEmpty() && grant.probes.isDue(now, all.successes))
                || !hasBetter(rank, failedOn, lane, entry, now);
    }

    /** Whether the job is a test of this host, which then counts as sent. */
    boolean sendsProbe(Grant grant, Choice choice, long now) {
        boolean probe = grant.record.health.isSuspect() && hasOther(grant, choice, now);
        if (probe) {
            grant.probes.sent(now, all.successes);
        }
        return probe;
    }

    /** Whether another host, which is not suspect, could take the job. */
    boolean hasOther(Grant grant, Choice choice, long now) {
        return hasBetter(FAILED_THIS_JOB, grant.record.name(), choice.lane(), choice.entry(), now);
    }

    private boolean hasBetter(int rank, String failedOn, Lane lane, Entry entry, long now) {
        for (Grant other : fleet.open()) {
            if (rank(other, failedOn) < rank
                    && lane.mostMemory(other) >= entry.memory
                    && lane.windowFor(timeLeft.on(other, now)).admits(entry.time)) {
                return true;
            }
        }
        return false;
    }

    private static int rank(Grant grant, String failedOn) {
        if (grant.record.health.isSuspect()) {
            return SUSPECT;
        } else if (failedOn.isEmpty()) {
            return SOUND;
        } else if (failedOn.equals(grant.record.name())) {
            return FAILED_THIS_JOB;
        }
        return grant.record.tally.streak > 0 ? FAILED_LATELY : SOUND;
    }
}
