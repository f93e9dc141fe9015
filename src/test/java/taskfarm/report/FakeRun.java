package taskfarm.report;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import taskfarm.client.Phase;
import taskfarm.client.RunStatus;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.state.RunState;

/** Builds a run from events, with a clock that the test moves. */
final class FakeRun {
    static final String RESUME = "scheduler jobs.txt /bin/sh --resume";

    final RunState state = new RunState();
    final History history = new History();
    final List<Consumer<Event>> listeners = new ArrayList<>(List.<Consumer<Event>>of(state::apply, history));
    Instant now = Instant.parse("2026-03-01T08:00:00Z");
    String folder = "/work";
    boolean keepsStdout = true;
    int coresPerWorker = 1;
    String batchJob = "";
    List<Build> builds = List.of(Build.ofCommandLine("/bin/sh", "/bin/sh"));
    private int hosts;
    private int workers;

    FakeRun emit(Event event) {
        listeners.forEach(listener -> listener.accept(event));
        return this;
    }

    FakeRun begin() {
        workers = 0;
        CommandTemplate template = new CommandTemplate(
                folder,
                folder,
                builds,
                List.of(),
                CommandTemplate.Mode.DIRECT,
                false,
                keepsStdout,
                CommandTemplate.Stderr.INHERIT,
                "",
                7,
                false,
                false,
                0);
        return emit(new Event.Began(now, template, "head", batchJob, RESUME));
    }

    FakeRun join(String name, int count, String... gpus) {
        Host host = new Host(
                name,
                count * coresPerWorker,
                List.of(),
                List.of(),
                64L << 30,
                0,
                List.of(gpus),
                "",
                "x86_64",
                "EPYC",
                Set.of(),
                3000,
                null);
        emit(new Event.Joined(now, ++hosts, host, workers + 1, count, coresPerWorker, true));
        workers += count;
        return this;
    }

    FakeRun jobs(int count) {
        for (int i = 0; i < count; i++) {
            job("d" + (state.lastSerial() + 1), "job.sh");
        }
        return this;
    }

    FakeRun job(String directory, String file, String... arguments) {
        int serial = state.lastSerial() + 1;
        return emit(new Event.Listed(
                new Job(serial, serial, directory, file, List.of(arguments), Needs.NONE, directory, "", 0)));
    }

    FakeRun after(Duration time) {
        now = now.plus(time);
        return this;
    }

    FakeRun seconds(long seconds) {
        return after(Duration.ofSeconds(seconds));
    }

    Attempt start(int serial, int worker) {
        return start(serial, worker, "n1", Build.DEFAULT, 0);
    }

    Attempt start(int serial, int worker, String host, String build, int cores, String... gpus) {
        long id = state.lastAttemptId() + 1;
        int number = state.find(serial).attempts() + 1;
        Attempt attempt = new Attempt(
                id, serial, number, worker, host, build, cores, 0, List.of(gpus), List.of(), false, now, List.of());
        emit(new Event.Started(attempt));
        return attempt;
    }

    FakeRun succeed(Attempt attempt) {
        return end(attempt, Cause.SUCCESS, 0, "", "", "");
    }

    FakeRun fail(Attempt attempt, String reason) {
        return end(attempt, Cause.EXIT, 3, reason, "", "");
    }

    FakeRun end(Attempt attempt, Cause cause, Integer exit, String reason, String stderr, String stdout) {
        Duration wall = Duration.between(attempt.start(), now);
        Outcome outcome = new Outcome(
                cause, exit, null, wall, wall.dividedBy(2), 1024L * attempt.serial(), reason, stderr, stdout, "");
        return emit(new Event.Ended(now, attempt, outcome, Event.Verdict.FINAL));
    }

    FakeRun finish(int status) {
        return emit(new Event.Finished(now, status));
    }

    RunStatus status(boolean live) {
        if (!live) {
            state.abandon();
        }
        return new RunStatus(state, live ? Phase.LIVE : state.finished() == null ? Phase.DEAD : Phase.ENDED, now);
    }
}
