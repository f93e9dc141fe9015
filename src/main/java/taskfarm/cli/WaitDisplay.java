package taskfarm.cli;

import java.time.Duration;
import java.util.OptionalInt;
import taskfarm.client.Phase;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.report.Progress;
import taskfarm.workflow.submit.LaunchedRun;
import taskfarm.workflow.submit.SubmittedRun;

/**
 * {@code --wait}: shows a run's progress on stderr. Ctrl-C cancels the run; a lost terminal or TERM leaves it going.
 * It takes Ctrl-C from the moment that it is made.
 */
final class WaitDisplay {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(250);
    private static final Duration LINE_PERIOD = Duration.ofMinutes(1);
    private static final Duration PASSING = Duration.ofSeconds(1);

    private final boolean terminal = ThisProcess.isTerminal(2);
    private volatile boolean interrupted;
    private String shown = "";
    private long shownAt = System.nanoTime() - PASSING.toNanos();

    WaitDisplay() {
        ThisProcess.onSignal(Signal.INT, signal -> interrupted = true);
    }

    /** Returns the run's exit status, once its files are fetched and its closing lines are shown. */
    int await(LaunchedRun run) {
        int status = follow(run);
        run.poll();
        Console.err(String.join("\n", run.lines()));
        return status;
    }

    private int follow(LaunchedRun run) {
        while (!interrupted) {
            OptionalInt status = run.poll();
            if (status.isPresent()) {
                run.fetch();
                return status.getAsInt();
            }
            show(run);
            Threads.pause(LOOK_AGAIN);
        }
        Console.say("cancelling the run");
        run.cancel();
        return ExitStatus.ofSignal(Signal.INT);
    }

    private void show(LaunchedRun run) {
        String line = run.progress();
        if (terminal && run instanceof SubmittedRun here && here.status().phase() == Phase.LIVE) {
            Console.bar(Progress.bar(here.status().state(), here.status().now(), ThisProcess.terminalColumns()));
            return;
        }
        boolean counts = Character.isDigit(line.charAt(0)) && !shown.isEmpty() && Character.isDigit(shown.charAt(0));
        if (!line.equals(shown) && System.nanoTime() - shownAt >= (counts ? LINE_PERIOD : PASSING).toNanos()) {
            Console.say(line);
            shown = line;
            shownAt = System.nanoTime();
        }
    }
}
