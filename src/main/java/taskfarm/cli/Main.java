package taskfarm.cli;

import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import taskfarm.agent.AgentProcess;
import taskfarm.batch.RelayedLines;
import taskfarm.client.LaunchMarker;
import taskfarm.mpj.LocalWorld;
import taskfarm.mpj.MpiWorld;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.process.Supervisor;
import taskfarm.protocol.NoticeRecords;

/** Where {@code bin/scheduler} starts. */
public final class Main {
    private static final Duration LAST_WORDS = Duration.ofSeconds(1);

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
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> abort(report(failure)));
    }

    static int statusOf(IntSupplier command) {
        try {
            return command.getAsInt();
        } catch (RuntimeException failure) {
            return report(failure);
        }
    }

    /** Waits until all output has been read, as any program does. A signal ends that wait. */
    static void exit(int status) {
        LaunchMarker.remove();
        if (!Console.awaitReaders(LAST_WORDS)) {
            ThisProcess.onStopSignal(signal ->
                    Runtime.getRuntime().halt(status == ExitStatus.OK ? ExitStatus.ofSignal(signal) : status));
            Console.awaitReaders(Console.FOREVER);
        }
        Runtime.getRuntime().halt(status);
    }

    /** For a process that can't wind up in order. It can't wait for a reader, as its jobs run until it has gone. */
    static void abort(int status) {
        Console.awaitReaders(LAST_WORDS);
        Runtime.getRuntime().halt(status);
    }

    private static int dispatch(String[] args) {
        String first = args.length == 0 ? "" : args[0];
        if (first.equals(NoticeRecords.OPTION)) {
            Console.speakInRecords();
            return dispatch(Arrays.copyOfRange(args, 1, args.length));
        }
        Object subcommand = Subcommands.of(first, () -> ThisProcess.arguments(args));
        if (subcommand != null) {
            LaunchMarker.remove();
            List<String> words = ThisProcess.arguments(args);
            return Commands.execute(subcommand, "scheduler " + first, words.subList(1, words.size()));
        }
        // JNA, MPI and picocli each take about as long to start as the JVM does, so they start side by side.
        Threads.start("preload", Supervisor::preload);
        if (first.equals(AgentProcess.OPTION)) {
            LaunchMarker.remove();
            Console.stopWaitingForReaders();
            if (RelayedLines.needsPieces(ThisProcess.environment())) {
                Console.sendLongLinesInPieces();
            }
            return AgentProcess.main(ThisProcess.arguments(args), Console.TERMINAL);
        }
        MpiWorld world = new MpiWorld.Own(LocalWorld.start(), false);
        return Commands.execute(new RunCommand(world), "scheduler", ThisProcess.arguments(args));
    }

    private static int report(Throwable failure) {
        if (failure instanceof UserError || failure instanceof FarmError) {
            Console.fail(String.valueOf(failure.getMessage()));
            return failure instanceof UserError ? ExitStatus.USAGE : ExitStatus.FARM_FAILED;
        }
        if (failure instanceof OutOfMemoryError
                && String.valueOf(failure.getMessage()).contains("native thread")) {
            Console.fail("the farm could not start a thread, because the limit on processes (ulimit -u) or on address"
                    + " space (ulimit -v) is used up; use fewer workers or have it raised, and go on with --resume");
            return ExitStatus.FARM_FAILED;
        }
        if (failure instanceof OutOfMemoryError) {
            Console.fail("the farm ran out of memory (" + failure.getMessage()
                    + "); allow it more, as in SCHEDULER_JAVA_OPTS=-Xmx4g, and go on with --resume");
            return ExitStatus.FARM_FAILED;
        }
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        Console.fail("internal error; please report it, and go on with --resume\n"
                + trace.toString().stripTrailing());
        return ExitStatus.FARM_FAILED;
    }
}
