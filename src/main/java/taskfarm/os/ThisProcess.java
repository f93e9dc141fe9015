package taskfarm.os;

import java.io.IOException;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;

/** The JVM as a process. Text is raw in any locale, and reading it loads no JNA. */
public final class ThisProcess {
    private static final int USUAL_COLUMNS = 80;

    private ThisProcess() {}

    /**
     * The raw bytes of {@code main}'s arguments, taken from the end of the command line. If that doesn't match them,
     * the arguments are encoded as UTF-8.
     */
    public static List<String> arguments(String[] mainArguments) {
        return arguments(mainArguments, commandLine());
    }

    /** The whole command line, including the JVM's options. */
    public static List<String> commandLine() {
        return entries("/proc/self/cmdline");
    }

    public static List<String> arguments(String[] mainArguments, List<String> commandLine) {
        int first = commandLine.size() - mainArguments.length;
        boolean matches = first > 0;
        List<String> fromStrings = new ArrayList<>();
        Charset decoding = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
        for (int i = 0; i < mainArguments.length; i++) {
            matches = matches && new String(Raw.bytes(commandLine.get(first + i)), decoding).equals(mainArguments[i]);
            fromStrings.add(Raw.fromText(mainArguments[i]));
        }
        return List.copyOf(matches ? commandLine.subList(first, commandLine.size()) : fromStrings);
    }

    /** A copy of the environment that the launcher was started with, in its order. */
    public static Map<String, String> environment() {
        Map<String, String> environment = new LinkedHashMap<>();
        for (String entry : entries("/proc/self/environ")) {
            int sign = entry.indexOf('=');
            if (sign > 0) {
                environment.putIfAbsent(entry.substring(0, sign), entry.substring(sign + 1));
            }
        }
        // The launcher names here a variable that it has set for the JVM alone, and that jobs must not inherit.
        environment.remove(System.getProperty("scheduler.own", ""));
        return environment;
    }

    /** The working directory as {@code getcwd} gives it, without symbolic links. */
    public static String directory() {
        try {
            return Raw.of(Path.of("/proc/self/cwd").toRealPath());
        } catch (IOException failure) {
            throw new FarmError(
                    "cannot find the working directory: " + FarmError.reason(failure) + "; cd to one that exists",
                    failure);
        }
    }

    /** Avoids {@code ProcessHandle}, which would add several milliseconds to start-up. */
    public static long pid() {
        return ProcFiles.leadingNumber(ProcFiles.read("/proc/self/stat"), 10);
    }

    public static String hostName() {
        return ProcFiles.read("/proc/sys/kernel/hostname").trim();
    }

    public static boolean isTerminal(int descriptor) {
        String device = ProcFiles.target(descriptor);
        return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty") || device.equals("/dev/console");
    }

    /** The width of stderr's terminal, else {@code COLUMNS}, else 80. It runs {@code stty}, so ask seldom. */
    public static int terminalColumns() {
        int columns = isTerminal(2) ? columnsFromStty() : 0;
        if (columns == 0) {
            columns = (int) ProcFiles.leadingNumber(environment().getOrDefault("COLUMNS", ""), 10);
        }
        return columns > 0 ? columns : USUAL_COLUMNS;
    }

    /**
     * Calls the handler, on a new thread, each time the signal arrives. A HUP, INT or TERM that was ignored at the
     * launch, as under {@code nohup}, stays ignored.
     */
    public static void onSignal(int signal, IntConsumer handler) {
        onSignals(handler, signal);
    }

    private static void onSignals(IntConsumer handler, int... signals) {
        // Naming sun.misc.Signal draws a compiler warning that can't be turned off, and a Proxy is slow to make.
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodType captured = MethodType.methodType(void.class, IntConsumer.class, int.class);
            MethodHandle deliver =
                    lookup.findStatic(ThisProcess.class, "deliver", captured.appendParameterTypes(Object.class));
            MethodType handle = MethodType.methodType(void.class, signalType);
            MethodHandle adapters = LambdaMetafactory.metafactory(
                            lookup, "handle", captured.changeReturnType(handlerType), handle, deliver, handle)
                    .getTarget();
            for (int signal : signals) {
                Object named = signalType.getConstructor(String.class).newInstance(Signal.name(signal));
                signalType
                        .getMethod("handle", signalType, handlerType)
                        .invoke(null, named, adapters.invoke(handler, signal));
            }
        } catch (Throwable failure) {
            throw new FarmError("cannot handle SIG" + Signal.name(signals[0]) + "; run the JVM without -Xrs", failure);
        }
    }

    /** For the signals that ask a farm to end. Batch systems warn with USR1 or USR2, which would kill a plain JVM. */
    public static void onStopSignal(IntConsumer handler) {
        onSignals(handler, Signal.TERM, Signal.INT, Signal.HUP, Signal.USR1, Signal.USR2);
    }

    /** As {@code uname -m} has it. */
    public static String architecture() {
        String architecture = System.getProperty("os.arch", "");
        return architecture.equals("amd64") ? "x86_64" : architecture;
    }

    static void deliver(IntConsumer handler, int signal, Object unusedSignalObject) {
        handler.accept(signal);
    }

    private static int columnsFromStty() {
        try {
            Process stty = new ProcessBuilder("stty", "size")
                    .redirectInput(Path.of("/proc/self/fd/2").toFile())
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            List<Integer> rowsAndColumns =
                    ProcFiles.numbers(Raw.of(stty.getInputStream().readAllBytes()));
            return rowsAndColumns.size() == 2 ? rowsAndColumns.get(1) : 0;
        } catch (IOException noStty) {
            return 0;
        }
    }

    private static List<String> entries(String file) {
        String text = ProcFiles.read(file);
        List<String> entries = new ArrayList<>();
        for (int start = 0, end = text.indexOf(0); end >= 0; start = end + 1, end = text.indexOf(0, start)) {
            entries.add(text.substring(start, end));
        }
        return entries;
    }
}
