package taskfarm.cli;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.master.LeasedRun;
import taskfarm.master.RunObserver;
import taskfarm.os.ThisProcess;
import taskfarm.report.ClosingSummary;
import taskfarm.report.LiveNotices;
import taskfarm.report.OriginalLines;
import taskfarm.report.Progress;
import taskfarm.schedule.Policy;
import taskfarm.schedule.RunResult;
import taskfarm.state.RunState;

/** What a run prints: the original's lines on stdout, and everything else on stderr. */
final class RunOutput implements RunObserver {
    private static final Duration BAR_PERIOD = Duration.ofMillis(200);
    private static final Duration LINE_PERIOD = Duration.ofMinutes(1);
    private static final Duration RESIZE_PERIOD = Duration.ofSeconds(10);

    private final RunState state;
    private final CommandTemplate template;
    private final boolean quiet;
    private final boolean failureEndsRun;
    private final LiveNotices remarks;
    private final boolean terminal = ThisProcess.isTerminal(2);
    private final StringBuilder lines = new StringBuilder();
    /** Their first line waits until it is known that they could enter their directory. */
    private final Map<Long, Attempt> unannounced = new HashMap<>();

    private int workers;
    private long lastProgress = System.nanoTime();
    private long lastResize;
    private int columns;

    RunOutput(LeasedRun run, boolean quiet) {
        this.state = run.state();
        this.template = run.template();
        this.quiet = quiet;
        this.failureEndsRun = run.config().policy().onFailure() == Policy.OnFailure.STOP;
        this.remarks = new LiveNotices(state, run.config().paths().jobFile(), Console.TERMINAL);
    }

    @Override
    public void recorded(Event event) {
        remarks.on(event);
        if (quiet) {
            return;
        }
        if (event instanceof Event.Started started) {
            unannounced.put(started.attempt().id(), started.attempt());
        } else if (event instanceof Event.Ended ended) {
            ended(ended);
        } else if (event instanceof Event.Joined joined) {
            workers = Math.max(workers, joined.firstWorker() + joined.workers() - 1);
        }
    }

    @Override
    public void running(long attemptId) {
        Attempt attempt = unannounced.remove(attemptId);
        if (attempt != null) {
            OriginalLines.started(lines, attempt.worker(), invocation(attempt));
        }
    }

    @Override
    public boolean isBehind() {
        return Console.isOverfull();
    }

    @Override
    public void stepped() {
        flush();
        long now = System.nanoTime();
        if (now - lastProgress >= (terminal ? BAR_PERIOD : LINE_PERIOD).toNanos()) {
            lastProgress = now;
            if (terminal) {
                Console.bar(Progress.bar(state, Instant.now(), columns(now)));
            } else {
                Console.say(Progress.line(state, Instant.now()));
            }
        }
    }

    @Override
    public void finished(RunResult result) {
        if (result.normal() && !quiet) {
            for (int worker = 1; worker <= workers; worker++) {
                OriginalLines.finished(lines, worker);
            }
            OriginalLines.finished(lines, 0);
        }
        flush();
        Console.err(String.join("\n", ClosingSummary.lines(state, result, Instant.now())));
    }

    private void ended(Event.Ended ended) {
        Attempt attempt = ended.attempt();
        Invocation invocation = invocation(attempt);
        boolean announced = unannounced.remove(attempt.id()) == null;
        if (ended.outcome().cause() == Cause.NO_DIRECTORY) {
            OriginalLines.noDirectory(lines, attempt.worker(), invocation);
            return;
        }
        if (!announced) {
            OriginalLines.started(lines, attempt.worker(), invocation);
        }
        State reached = ended.outcome().state();
        if (reached.isFailure()) {
            OriginalLines.failed(lines, attempt.worker(), invocation);
        }
        boolean endsRun = reached.isFailure() && failureEndsRun && ended.verdict() == Event.Verdict.FINAL;
        if (reached != State.INTERRUPTED && reached != State.CANCELLED && !endsRun) {
            OriginalLines.seconds(
                    lines,
                    invocation,
                    Objects.requireNonNullElse(ended.outcome().wall(), Duration.ZERO));
        }
    }

    private Invocation invocation(Attempt attempt) {
        Job job = Objects.requireNonNull(state.find(attempt.serial())).job();
        return new Invocation(template, job, attempt);
    }

    private int columns(long now) {
        if (columns == 0 || now - lastResize > RESIZE_PERIOD.toNanos()) {
            lastResize = now;
            columns = ThisProcess.terminalColumns();
        }
        return columns;
    }

    private void flush() {
        if (!lines.isEmpty()) {
            Console.out(lines.toString());
            lines.setLength(0);
        }
    }
}
