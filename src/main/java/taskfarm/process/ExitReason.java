package taskfarm.process;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.os.Units;

/**
 * Turns an attempt's wait status into an {@link Outcome}, with a reason for the user.
 *
 * @param status as {@code wait4} gives it; -1 if the leader could not be killed
 */
record ExitReason(Launch launch, int status, Duration wall, ResourceUsage usage, String warning) {
    static final String STOPPED = "stopped by the farm";
    static final String CUT_OFF = "stopped because its host lost touch with the master";

    /** A cause that the farm imposed, such as a timeout, overrides whatever the job then exited with. */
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

    /** Whether it died of KILL, or passed on that status from a child as a shell does. */
    boolean wasKilled() {
        return status > 0 && (signal() == Signal.KILL || exit() == ExitStatus.ofSignal(Signal.KILL));
    }

    Outcome killedForMemory() {
        return as(
                Cause.OUT_OF_MEMORY,
                "the kernel killed it when the jobs on its host ran out of memory; give each job its true mem=, or ask"
                        + " for more memory");
    }

    /** Whether the status shows TERM, INT, HUP or PIPE, with which scripts end helpers that they no longer need. */
    static boolean isEndedByScript(int status) {
        int signal = (status & 0x7f) == 0 ? ((status >> 8) & 0xff) - ExitStatus.ofSignal(0) : status & 0x7f;
        return signal == Signal.TERM || signal == Signal.INT || signal == Signal.HUP || signal == Signal.number("PIPE");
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
