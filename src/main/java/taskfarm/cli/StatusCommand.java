package taskfarm.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.job.Raw;
import taskfarm.job.Threads;
import taskfarm.process.ThisProcess;
import taskfarm.report.Phase;
import taskfarm.report.Status;
import taskfarm.workflow.remote.SownRun;
import taskfarm.workflow.submit.RunWatch;

/** {@code scheduler status}. */
@Command(mixinStandardHelpOptions = true, description = "Show how far a run has come, and what has failed.")
final class StatusCommand implements Callable<Integer> {
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);
    private static final Duration BETWEEN_LINES = Duration.ofSeconds(5);

    private static final String CLEAR = "\033[H\033[2J";
    // With wrapping off, and the cursor moved down in place of a newline, a frame fits a terminal of any size.
    private static final String FRAME_START = "\033[?7l\033[H\033[K";
    private static final String FRAME_NEXT_LINE = "\r\033[B\033[K";
    private static final String FRAME_END = "\r\033[B\033[J\033[?7h";

    @Mixin
    RunLocation location = new RunLocation();

    @Option(names = "--watch", description = "Keep showing it until the run ends.")
    boolean watch;

    @Option(names = "--json", description = "Print one JSON object; with --watch, one to a line.")
    boolean json;

    @Override
    public Integer call() {
        StartingRun.await(location.folder());
        RunWatch run = new RunWatch(location.place(), ThisProcess.environment(), event -> {}, Console::warn);
        Status first = run.look();
        if (first.phase() == Phase.DIED && SownRun.isCopy(location.folder())) {
            Console.warn("this is a copy that reap has fetched, and its run may still be live; ask `scheduler reap`");
        }
        return Answer.print(out -> {
            if (watch && !first.phase().isOver()) {
                if (redraws()) {
                    redrawUntilOver(run, out);
                } else {
                    appendUntilOver(run, out);
                }
            }
            write(watch ? run.look() : first, out);
        });
    }

    private boolean redraws() {
        return !json
                && Answer.goesToTerminal()
                && !"dumb".equals(ThisProcess.environment().get("TERM"));
    }

    private static void redrawUntilOver(RunWatch run, OutputStream out) throws IOException {
        out.write(Raw.bytes(CLEAR));
        for (Status status = run.look(); !status.phase().isOver(); status = lookAgain(run)) {
            out.write(Raw.bytes(FRAME_START + String.join(FRAME_NEXT_LINE, status.lines()) + FRAME_END));
        }
        out.write(Raw.bytes(CLEAR));
    }

    /** A run of days must not fill a log, so there is a line only where something has happened. */
    private void appendUntilOver(RunWatch run, OutputStream out) throws IOException {
        Status shown = run.look();
        Instant news = shown.state().totals().lastEvent();
        write(shown, out);
        for (Status status = lookAgain(run); !status.phase().isOver(); status = lookAgain(run)) {
            Instant latest = status.state().totals().lastEvent();
            if ((!Objects.equals(latest, news) || status.phase() != shown.phase())
                    && status.now().isAfter(shown.now().plus(BETWEEN_LINES))) {
                if (json) {
                    status.writeJson(out);
                } else {
                    out.write(Raw.bytes(status.oneLine() + "\n"));
                }
                shown = status;
                news = latest;
            }
        }
    }

    private void write(Status status, OutputStream out) throws IOException {
        if (json) {
            status.writeJson(out);
        } else {
            out.write(Raw.bytes(String.join("\n", status.lines()) + "\n"));
        }
    }

    private static Status lookAgain(RunWatch run) {
        Threads.pause(BETWEEN_LOOKS);
        return run.look();
    }
}
