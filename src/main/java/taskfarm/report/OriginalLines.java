package taskfarm.report;

import java.time.Duration;
import taskfarm.job.Invocation;
import taskfarm.os.Units;

/** The lines that NCSA's Scheduler prints, byte for byte: scripts read them. */
public final class OriginalLines {
    private static final int SECONDS_WIDTH = 10;
    private static final int RANK_WIDTH = 12;

    private OriginalLines() {}

    public static void started(StringBuilder out, int worker, Invocation job) {
        command(out.append(worker).append("  "), job);
    }

    public static void failed(StringBuilder out, int worker, Invocation job) {
        command(out.append("ERROR: process ").append(worker).append(" failed in "), job);
    }

    public static void seconds(StringBuilder out, Invocation job, Duration wall) {
        rightAligned(out.append(job.directory()).append(":_seconds_:"), Units.hundredths(wall), SECONDS_WIDTH);
        out.append('\n');
    }

    public static void noDirectory(StringBuilder out, int worker, Invocation job) {
        out.append("ERROR: ").append(worker).append(" cannot change directory to ");
        out.append(job.directory()).append('\n');
    }

    /** Worker 0 is the master. */
    public static void finished(StringBuilder out, int worker) {
        rightAligned(out, Integer.toString(worker), RANK_WIDTH);
        out.append("  Finished normally\n");
    }

    private static void command(StringBuilder out, Invocation job) {
        out.append(job.directory()).append("  ").append(job.shown()).append('\n');
    }

    private static void rightAligned(StringBuilder out, String text, int width) {
        out.append(" ".repeat(Math.max(0, width - text.length()))).append(text);
    }
}
