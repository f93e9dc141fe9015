package taskfarm.schedule;

import java.util.List;

/**
 * What was learned of one build on one kind of host.
 *
 * @param kind the hosts' architecture and CPU model
 * @param attempts those that started
 * @param timed the successes whose times went into the speed; with none, the speed is still the user's guess
 * @param speed relative to the default build on this kind of host
 * @param retiredOn names of hosts
 */
public record BuildSummary(
        String build, String kind, long attempts, long timed, double speed, List<String> retiredOn) {}
