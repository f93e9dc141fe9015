package taskfarm.schedule;

/**
 * Which jobs are expected to end in the time at hand.
 *
 * @param mostStated the longest {@code time=} that does, in milliseconds
 * @param endsAllocation false for a gap that a wide job waits behind, which binds jobs with a checkpoint too
 */
record Window(long mostStated, boolean admitsUnstated, boolean endsAllocation) {
    static final Window ENDLESS = new Window(Long.MAX_VALUE, true, true);

    boolean admits(long stated) {
        return stated == 0 ? admitsUnstated : stated <= mostStated;
    }
}
