package taskfarm.job;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a job or a build. Zero, null and empty mean "not stated".
 *
 * @param memory in bytes
 * @param host a glob over host names
 * @param arch as {@code uname -m} prints it
 * @param expect files that an attempt must write, with their placeholders unfilled
 * @param checkpoint the signal that makes the job save its state
 */
public record Needs(
        int cores,
        long memory,
        int gpus,
        @Nullable Duration time,
        @Nullable Duration timeout,
        String host,
        List<String> cpuFlags,
        String arch,
        int mhz,
        List<String> expect,
        int checkpoint) {
    public static final Needs NONE = new Needs(0, 0, 0, null, null, "", List.of(), "", 0, List.of(), 0);
}
