package taskfarm.job;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Signal;
import taskfarm.os.Units;

/**
 * The settings of a job or a build. Zero, null and empty mean "not stated".
 *
 * @param memory in bytes
 * @param host a glob over host names
 * @param arch as {@code uname -m} prints it
 * @param expect files that an attempt must write, with their placeholders unfilled
 * @param checkpoint the signal that makes the job save its state
 * @param after globs over the names of the jobs that it waits for
 * @param inputs the files that it reads, or globs for them, with their placeholders unfilled
 * @param variables {@code KEY=VALUE} entries, sorted
 * @param ranks of an MPI job, each of which has the cores, memory and GPUs
 * @param gpuShare the millionths of its one GPU that it takes; 0 for whole GPUs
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
        int checkpoint,
        String name,
        List<String> after,
        List<String> inputs,
        int priority,
        List<String> variables,
        int ranks,
        int gpuShare) {
    /** A GPU in the unit of {@link #gpuShare}. */
    public static final int WHOLE_GPU = 1_000_000;

    public static final Needs NONE = new Needs(
            0, 0, 0, null, null, "", List.of(), "", 0, List.of(), 0, "", List.of(), List.of(), 0, List.of(), 0, 0);

    /** The cores of all its ranks together; at least 1. */
    public long allCores() {
        return (long) Math.max(1, ranks) * Math.max(1, cores);
    }

    /** Whether other jobs may be its prerequisites. */
    public boolean mayWait() {
        return !after.isEmpty() || !inputs.isEmpty();
    }

    /** The settings that are stated, as a job file would have them. */
    public String asWords() {
        StringJoiner words = new StringJoiner(" ");
        add(words, "name", name);
        add(words, "ranks", ranks == 0 ? "" : Integer.toString(ranks));
        add(words, "cores", cores == 0 ? "" : Integer.toString(cores));
        add(words, "mem", memory == 0 ? "" : Units.size(memory));
        add(words, "gpus", gpus == 0 ? "" : gpusAsText(gpus, gpuShare));
        add(words, "time", time == null ? "" : Units.duration(time));
        add(words, "timeout", timeout == null ? "" : Units.duration(timeout));
        add(words, "host", host);
        add(words, "cpu", String.join(",", cpuFlags));
        add(words, "arch", arch);
        add(words, "mhz", mhz == 0 ? "" : Integer.toString(mhz));
        expect.forEach(file -> add(words, "expect", file));
        add(words, "checkpoint", checkpoint == 0 ? "" : Signal.name(checkpoint));
        after.forEach(glob -> add(words, "after", glob));
        inputs.forEach(file -> add(words, "input", file));
        add(words, "priority", priority == 0 ? "" : Integer.toString(priority));
        variables.forEach(variable -> add(words, "env", variable));
        return words.toString();
    }

    /** The value of {@code gpus=}. */
    public static String gpusAsText(int gpus, int share) {
        return share == 0
                ? Integer.toString(gpus)
                : BigDecimal.valueOf(share, 6).stripTrailingZeros().toPlainString();
    }

    private static void add(StringJoiner words, String key, String value) {
        if (!value.isEmpty()) {
            words.add(key + "=" + value);
        }
    }
}
