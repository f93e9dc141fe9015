package taskfarm.os;

import java.util.List;
import java.util.Locale;

/** Linux's signal numbers, which are the same on x86-64 and aarch64. */
public final class Signal {
    public static final int HUP = 1;
    public static final int INT = 2;
    public static final int KILL = 9;
    public static final int USR1 = 10;
    public static final int USR2 = 12;
    public static final int TERM = 15;

    private static final List<String> NAMES = List.of(
            "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
            "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF",
            "WINCH", "IO", "PWR", "SYS");

    private Signal() {}

    /** Such as {@code TERM}; the number itself for a real-time signal. */
    public static String name(int number) {
        return number >= 1 && number <= NAMES.size() ? NAMES.get(number - 1) : Integer.toString(number);
    }

    /** The number of {@code TERM}, {@code SIGTERM} or {@code term}; 0 for no signal's name. */
    public static int number(String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        return NAMES.indexOf(upper.startsWith("SIG") ? upper.substring(3) : upper) + 1;
    }
}
