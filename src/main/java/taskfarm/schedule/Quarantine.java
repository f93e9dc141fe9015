package taskfarm.schedule;

/**
 * Keeps apart the jobs that were on lost hosts. A job that has lost two shares its next host with no other job that has
 * lost any, so the neighbours of a job that takes hosts down don't follow it to the third.
 */
final class Quarantine {
    static final int HOSTS_TO_FAIL = 3;

    private int suspects;
    private int onLastChance;

    static boolean isLastChance(Setbacks setbacks) {
        return setbacks.hostsLost() >= HOSTS_TO_FAIL - 1;
    }

    boolean admits(Lane lane) {
        return lane.setbacks.hostsLost() == 0 || (isLastChance(lane.setbacks) ? suspects : onLastChance) == 0;
    }

    void count(Lane lane, int change) {
        if (lane.setbacks.hostsLost() > 0) {
            suspects += change;
            onLastChance += isLastChance(lane.setbacks) ? change : 0;
        }
    }
}
