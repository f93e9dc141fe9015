package taskfarm.process;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.job.Signal;
import taskfarm.job.Units;

/**
 * Puts the end of an attempt into words.
 *
 * @param status as {@code wait4} gives it; -1 where the leader could not be ended
 */
record Ending(Launch launch, int status, Duration wall, Usage usage, String warning) {
    static final String STOPPED = "stopped by the farm";
    static final String CUT_OFF = "stopped because its host lost touch with the master";

    /** The cause is the one that the farm imposed, where it did, whatever the job then exited with. */
    Outcome outcome(@Nullable Cause imposed) {
        if (imposed != null) {
            return as(imposed, reasonFor(imposed));
        }
        if (status == 0) {
            return as(Cause.SUCCESS, "");
        }
        if (signal() != 0) {
            String name = Signal.name(signal());
            return as(Cause.SIGNAL, "killed by " + (Character.isDigit(name.charAt(0)) ? "signal " : "SIG") + name);
        }
        return as(Cause.EXIT, "exit " + exit());
    }

    Outcome cutOff() {
        return as(Cause.STOPPED, CUT_OFF);
    }

    private String reasonFor(Cause imposed) {
        return switch (imposed) {
            case TIMEOUT -> "timed out after " + Units.duration(Objects.requireNonNull(launch.timeout()));
            case OUT_OF_MEMORY -> "outgrew mem=" + Units.size(launch.memory());
            default -> STOPPED;
        };
    }

    private Outcome as(Cause cause, String reason) {
        Integer exit = status >= 0 && signal() == 0 ? exit() : null;
        Integer signal = status >= 0 && signal() != 0 ? signal() : null;
        Duration cpu = status >= 0 ? usage.cpu() : null;
        return new Outcome(cause, exit, signal, wall, cpu, usage.peakKb(), reason, "", "", warning);
    }

    private int signal() {
        return status & 0x7f;
    }

    private int exit() {
        return (status >> 8) & 0xff;
    }
}
