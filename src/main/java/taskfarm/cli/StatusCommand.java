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
import taskfarm.client.Phase;
import taskfarm.client.RunHandle;
import taskfarm.client.RunStatus;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.report.StatusJson;
import taskfarm.report.StatusText;
import taskfarm.workflow.remote.SownRun;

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
        RunHandle run = location.allowingFolder().handle();
        run.awaitLaunch();
        RunStatus first = run.status();
        if (first.phase() == Phase.DEAD && SownRun.isCopy(location.folder())) {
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
            write(watch ? run.status() : first, out);
        });
    }

    private boolean redraws() {
        return !json
                && ThisProcess.isTerminal(1)
                && !"dumb".equals(ThisProcess.environment().get("TERM"));
    }

    private static void redrawUntilOver(RunHandle run, OutputStream out) throws IOException {
        out.write(Raw.bytes(CLEAR));
        for (RunStatus status = run.status(); !status.phase().isOver(); status = lookAgain(run)) {
            out.write(Raw.bytes(FRAME_START + String.join(FRAME_NEXT_LINE, StatusText.lines(status)) + FRAME_END));
        }
        out.write(Raw.bytes(CLEAR));
    }

    /** A run of days must not fill a log, so there is a line only where something has happened. */
    private void appendUntilOver(RunHandle run, OutputStream out) throws IOException {
        RunStatus shown = run.status();
        Instant news = shown.state().totals().lastEvent();
        write(shown, out);
        for (RunStatus status = lookAgain(run); !status.phase().isOver(); status = lookAgain(run)) {
            Instant latest = status.state().totals().lastEvent();
            if ((!Objects.equals(latest, news) || status.phase() != shown.phase())
                    && status.now().isAfter(shown.now().plus(BETWEEN_LINES))) {
                if (json) {
                    StatusJson.write(status, out);
                } else {
                    out.write(Raw.bytes(StatusText.oneLine(status) + "\n"));
                }
                shown = status;
                news = latest;
            }
        }
    }

    private void write(RunStatus status, OutputStream out) throws IOException {
        if (json) {
            StatusJson.write(status, out);
        } else {
            out.write(Raw.bytes(String.join("\n", StatusText.lines(status)) + "\n"));
        }
    }

    private static RunStatus lookAgain(RunHandle run) {
        Threads.pause(BETWEEN_LOOKS);
        return run.status();
    }
}
