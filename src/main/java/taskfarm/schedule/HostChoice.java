package taskfarm.schedule;

/** Leaves a job to a host with a better record, where one could take it. */
final class HostChoice {
    private static final int SOUND = 0;
    private static final int FAILED_LATELY = 1;
    private static final int FAILED_THIS_JOB = 2;
    private static final int SUSPECT = 3;

    private final Fleet fleet;
    private final TimeLeft timeLeft;
    private final AttemptCounts all;

    HostChoice(Fleet fleet, TimeLeft timeLeft, AttemptCounts all) {
        this.fleet = fleet;
        this.timeLeft = timeLeft;
        this.all = all;
    }

    boolean allows(Member member, Lane lane, WaitingJob waiting, long now) {
        String failedOn = lane.setbacks.failedOn();
        int rank = rank(member, failedOn);
        return rank == SOUND
                || (failedOn.isEmpty() && member.probes.isDue(now, all.successes))
                || !hasBetter(rank, failedOn, lane, waiting, now);
    }

    /** Whether the job is a test of this host, which then counts as sent. */
    boolean sendsProbe(Member member, Choice choice, long now) {
        boolean probe = member.record.health.isSuspect() && hasOther(member, choice, now);
        if (probe) {
            member.probes.sent(now, all.successes);
        }
        return probe;
    }

    /** Whether another host, which is not suspect, could take the job. */
    boolean hasOther(Member member, Choice choice, long now) {
        return hasBetter(FAILED_THIS_JOB, member.record.name(), choice.lane(), choice.waiting(), now);
    }

    private boolean hasBetter(int rank, String failedOn, Lane lane, WaitingJob waiting, long now) {
        for (Member other : fleet.open()) {
            if (rank(other, failedOn) < rank
                    && lane.mostMemory(other) >= waiting.memory
                    && lane.windowFor(timeLeft.on(other, now)).admits(waiting.time)) {
                return true;
            }
        }
        return false;
    }

    private static int rank(Member member, String failedOn) {
        if (member.record.health.isSuspect()) {
            return SUSPECT;
        } else if (failedOn.isEmpty()) {
            return SOUND;
        } else if (failedOn.equals(member.record.name())) {
            return FAILED_THIS_JOB;
        }
        return member.record.counts.streak > 0 ? FAILED_LATELY : SOUND;
    }
}
