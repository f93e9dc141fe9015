package taskfarm.cli;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import taskfarm.client.RunHandle;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.journal.Log;
import taskfarm.journal.RunPaths;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.schedule.RunResult;
import taskfarm.workflow.pool.AddStream;
import taskfarm.workflow.pool.AddedJobs;
import taskfarm.workflow.pool.Addition;
import taskfarm.workflow.pool.NewLines;

@Command(mixinStandardHelpOptions = true, description = "Append lines to a job file; a live run takes them at once.")
final class AddCommand implements Callable<Integer> {
    private static final int BLOCK = 64 * 1024;

    @Mixin
    RunLocation location = new RunLocation();

    @Parameters(index = "1..*", paramLabel = "LINE", description = "A whole line, quoted (default: those on stdin).")
    List<String> lines = List.of();

    @Option(names = "--wait", description = "Wait for the jobs, print their stdout, and exit with their status.")
    boolean wait;

    @Option(
            names = "--stream",
            description = "Add each line of stdin as it arrives, and print a line of JSON as its job ends.")
    boolean stream;

    @Option(names = "--commands", description = "The lines are bash commands; needed only before the first run.")
    boolean commands;

    @Override
    public Integer call() throws IOException {
        if (stream && (wait || !lines.isEmpty())) {
            throw new UserError(
                    "--stream takes its lines from stdin, and waits for them; leave out --wait and the LINEs");
        }
        NewLines given = stream ? null : NewLines.of(lines);
        RunPaths paths = location.allowingFolder().paths();
        if (paths.piped()) {
            throw new UserError(paths.jobFile() + ": lines can't be added to a pipe; name the run's job file");
        }
        RunHandle run = location.handle();
        run.awaitLaunch();
        if (given == null) {
            return serve(paths, run);
        }
        Addition addition = Addition.of(paths, run, given, commands, Console::warn);
        String added = location.jobFile + ":" + addition.firstLine() + ": added " + Units.count(addition.jobs(), "job");
        AddedJobs watch = addition.watch();
        if (watch == null && !wait) {
            Console.out(added + "; no run is live, so this is left for the next run or --resume\n");
            return ExitStatus.OK;
        }
        Optional<String> refusal = watch == null ? Optional.empty() : watch.awaitTaken();
        if (watch == null || refusal.isPresent()) {
            Console.say(added + ", but "
                    + refusal.map("the run did not take them all: "::concat).orElse("no run is live to wait for")
                    + ". The lines stay in the file for --resume");
            return ExitStatus.OUT_OF_TIME;
        }
        if (!wait) {
            Console.out(added + " to the live run\n");
            return ExitStatus.OK;
        }
        return awaitAll(watch, addition.jobs());
    }

    private int serve(RunPaths paths, RunHandle run) {
        AtomicBoolean allEnded = new AtomicBoolean();
        int printed = Answer.print(
                out -> allEnded.set(new AddStream(paths, run, commands, out, Console::warn).serve(System.in)));
        return printed != ExitStatus.OK || allEnded.get() ? printed : ExitStatus.OUT_OF_TIME;
    }

    private int awaitAll(AddedJobs watch, int jobs) {
        int status = ExitStatus.OK;
        int unfinished = 0;
        for (int i = 0; i < jobs; i++) {
            Optional<AddedJobs.Result> result = watch.await(i);
            int own = result.map(this::show).orElse(ExitStatus.OK);
            status = status == ExitStatus.OK ? own : status;
            unfinished += result.isEmpty() ? 1 : 0;
        }
        if (unfinished > 0) {
            Console.say(location.jobFile + ": the run ended with " + Units.count(unfinished, "added job")
                    + " unfinished. The lines stay in the file for --resume");
            return ExitStatus.OUT_OF_TIME;
        }
        return status;
    }

    private int show(AddedJobs.Result result) {
        String place = location.jobFile + ":" + result.line() + ": ";
        Outcome outcome = result.outcome();
        boolean succeeded = outcome.state() == State.SUCCEEDED;
        Log log = result.log();
        int printed = ExitStatus.OK;
        if (log != null) {
            printed = print(log, place, succeeded);
        } else if (succeeded) {
            Console.warn(place + "the run keeps no stdout of this job");
        }
        if (succeeded) {
            return printed;
        }
        Console.relay(Raw.bytes(outcome.stderrTail()));
        Console.say(place + outcome.state().word() + ": " + outcome.reason());
        return RunResult.statusOf(outcome);
    }

    private static int print(Log log, String place, boolean needed) {
        try (Log.Reader in = log.open()) {
            ByteBuffer block = ByteBuffer.allocate(BLOCK);
            int status = ExitStatus.OK;
            for (long at = 0; status == ExitStatus.OK && in.read(block.clear(), at) > 0; at += block.position()) {
                status = Answer.print(out -> out.write(block.array(), 0, block.position()));
            }
            return status;
        } catch (IOException e) {
            if (needed) {
                Console.say(place + "the job succeeded, but its log " + log.file() + " can't be read ("
                        + FarmError.reason(e) + "); add from a host that sees the job's directory");
            }
            return ExitStatus.FARM_FAILED;
        }
    }
}
