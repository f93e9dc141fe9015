package taskfarm.cli;

import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.function.IntSupplier;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Threads;
import taskfarm.job.UserError;
import taskfarm.mpj.LocalWorld;
import taskfarm.process.Supervisor;
import taskfarm.process.ThisProcess;

/** Where {@code bin/scheduler} starts. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        takeOverStreams();
        exit(statusOf(() -> dispatch(args)));
    }

    /** MPJ Express prints stack traces when all is well, and a run's stdout is for the original's lines alone. */
    static void takeOverStreams() {
        PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream());
        System.setOut(nowhere);
        System.setErr(nowhere);
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> exit(report(failure)));
    }

    static int statusOf(IntSupplier command) {
        try {
            return command.getAsInt();
        } catch (RuntimeException failure) {
            return report(failure);
        }
    }

    /** Nothing is left to flush, and the guardian sees to any job. */
    static void exit(int status) {
        Runtime.getRuntime().halt(status);
    }

    private static int dispatch(String[] args) {
        String first = args.length == 0 ? "" : args[0];
        Object subcommand = Subcommands.named(first);
        if (subcommand != null) {
            List<String> words = ThisProcess.arguments(args);
            return Commands.execute(subcommand, "scheduler " + first, words.subList(1, words.size()));
        }
        // JNA, MPI and picocli each take about as long to start as the JVM does, so they start side by side.
        Threads.start("preload", Supervisor::preload);
        if (first.equals(RemoteAgent.OPTION)) {
            return RemoteAgent.main(ThisProcess.arguments(args));
        }
        Ranks ranks = new Ranks.Own(LocalWorld.start(), false);
        return Commands.execute(new RunCommand(ranks), "scheduler", ThisProcess.arguments(args));
    }

    private static int report(Throwable failure) {
        if (failure instanceof UserError || failure instanceof FarmError) {
            Console.say(String.valueOf(failure.getMessage()));
            return failure instanceof UserError ? ExitStatus.USAGE : ExitStatus.FARM_FAILED;
        }
        if (failure instanceof OutOfMemoryError
                && String.valueOf(failure.getMessage()).contains("native thread")) {
            Console.say("the farm could not start a thread, because the limit on processes (ulimit -u) or on address"
                    + " space (ulimit -v) is used up; use fewer workers or have it raised, and go on with --resume");
            return ExitStatus.FARM_FAILED;
        }
        if (failure instanceof OutOfMemoryError) {
            Console.say("the farm ran out of memory (" + failure.getMessage()
                    + "); allow it more, as in SCHEDULER_JAVA_OPTS=-Xmx4g, and go on with --resume");
            return ExitStatus.FARM_FAILED;
        }
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        Console.err("scheduler: internal error; please report it, and go on with --resume\n" + trace);
        return ExitStatus.FARM_FAILED;
    }
}
