package taskfarm.input;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Needs;
import taskfarm.os.Signal;
import taskfarm.os.UserError;

/** Gathers the {@code key=value} settings of one line, or of the command line, over the defaults. */
public final class Settings {
    public static final List<String> KEYS = List.of(
            "cores",
            "mem",
            "gpus",
            "time",
            "timeout",
            "host",
            "cpu",
            "arch",
            "mhz",
            "expect",
            "checkpoint",
            "name",
            "after",
            "input",
            "priority",
            "env",
            "ranks");

    /** Release 0.1.0 took a second field with any other key for FILE, and so does every later one. */
    public static final List<String> KEYS_IN_PLACE_OF_FILE = KEYS.subList(0, KEYS.indexOf("name"));

    private static final int MOST = 1_000_000;
    private static final int MOST_PRIORITY = 1_000_000_000;

    private final List<String> given = new ArrayList<>(4);
    private final Needs defaults;
    private int cores;
    private long memory;
    private int gpus;
    private int gpuShare;
    private int ranks;
    private @Nullable Duration time;
    private @Nullable Duration timeout;
    private String host;
    private List<String> cpuFlags;
    private String arch;
    private int mhz;
    private List<String> expect;
    private int checkpoint;
    private String name = "";
    private List<String> after = List.of();
    private List<String> inputs = List.of();
    private int priority;
    private final Map<String, String> variables = new TreeMap<>();

    public Settings(Needs defaults) {
        this.defaults = defaults;
        cores = defaults.cores();
        memory = defaults.memory();
        gpus = defaults.gpus();
        gpuShare = defaults.gpuShare();
        ranks = defaults.ranks();
        time = defaults.time();
        timeout = defaults.timeout();
        host = defaults.host();
        cpuFlags = defaults.cpuFlags();
        arch = defaults.arch();
        mhz = defaults.mhz();
        expect = defaults.expect();
        checkpoint = defaults.checkpoint();
    }

    /** The key of a word shaped like {@code key=value}, in lower case; empty for any other word. */
    public static String keyOf(String word) {
        int equals = word.indexOf('=');
        for (int i = 0; i < equals; i++) {
            char c = word.charAt(i);
            if (c > 0x7f || !(Character.isLetterOrDigit(c) || c == '_' || c == '-')) {
                return "";
            }
        }
        return equals <= 0 ? "" : word.substring(0, equals).toLowerCase(Locale.ROOT);
    }

    /** Takes a word for which {@link #keyOf} is not empty. */
    void set(String word) {
        String key = keyOf(word);
        String value = word.substring(key.length() + 1);
        try {
            if (KEYS.contains(key) && (value.startsWith("\"") || value.startsWith("'"))) {
                throw new UserError(
                        "a quote counts only at the start of a field; quote all of it: \"" + key + "=...\"");
            }
            set(key, value);
        } catch (UserError mistake) {
            throw mistake.at(key + "=");
        }
    }

    public void set(String key, String value) {
        if (!KEYS.contains(key)) {
            throw new UserError("no such setting; the settings are " + String.join(", ", KEYS)
                    + ", and arguments for the executable go after `--`");
        }
        if (value.isEmpty()) {
            throw new UserError("the value is missing; write it right after the `=`, with no blank");
        }
        boolean again = given.contains(key);
        given.add(key);
        switch (key) {
            case "expect" -> expect = extended(again ? expect : List.of(), List.of(value));
            case "after" -> after = extended(after, List.of(value));
            case "input" -> inputs = extended(inputs, List.of(ofOneDepth(value)));
            case "env" -> addVariable(value);
            case "cpu" -> cpuFlags = extended(again ? cpuFlags : List.of(), flags(value));
            default -> {
                if (again) {
                    throw new UserError("it is given twice; keep one");
                }
                setSingle(key, value);
            }
        }
    }

    public Needs needs() {
        return given.isEmpty()
                ? defaults
                : new Needs(
                        cores,
                        memory,
                        gpus,
                        time,
                        timeout,
                        host,
                        cpuFlags,
                        arch,
                        mhz,
                        expect,
                        checkpoint,
                        name,
                        after,
                        inputs,
                        priority,
                        List.copyOf(variables.values()),
                        ranks,
                        gpuShare);
    }

    private void setSingle(String key, String value) {
        switch (key) {
            case "cores" -> cores = Quantities.count(value, 1, MOST);
            case "mem" -> memory = Quantities.size(value);
            case "gpus" -> setGpus(value);
            case "ranks" -> ranks = Quantities.count(value, 1, MOST);
            case "time" -> time = Quantities.duration(value);
            case "timeout" -> timeout = Quantities.duration(value);
            case "host" -> host = value;
            case "name" -> name = value;
            case "priority" -> priority = Quantities.count(value, -MOST_PRIORITY, MOST_PRIORITY);
            case "arch" -> arch = architecture(value.toLowerCase(Locale.ROOT));
            case "mhz" -> mhz = Quantities.count(value, 1, MOST);
            default -> checkpoint = signal(value);
        }
    }

    private void setGpus(String value) {
        if (value.indexOf('.') < 0 && value.indexOf(',') < 0 && value.indexOf('/') < 0) {
            gpus = Quantities.count(value, 0, MOST);
            gpuShare = 0;
            return;
        }
        BigDecimal amount = value.matches("\\d{0,6}\\.\\d{1,30}") ? new BigDecimal(value) : null;
        if (amount != null && amount.stripTrailingZeros().scale() <= 0) {
            setGpus(amount.toBigInteger().toString());
        } else if (amount != null && amount.compareTo(BigDecimal.ONE) < 0) {
            gpus = 1;
            // Rounding down lets three of 0.3333333333333334 share a GPU, as whoever divided by 3 meant them to.
            gpuShare = Math.max(
                    1, amount.multiply(BigDecimal.valueOf(Needs.WHOLE_GPU)).intValue());
        } else {
            throw new UserError(
                    "`" + value
                            + "` is not allowed here; write a whole number of GPUs, or a share of one with a decimal point, such as 0.25");
        }
    }

    private static String ofOneDepth(String glob) {
        if (glob.contains("**")) {
            throw new UserError(
                    "** would not reach into deeper directories; give an input= for each depth, such as d/*/x and d/*/*/x");
        }
        return glob;
    }

    private void addVariable(String entry) {
        String key = entry.substring(0, Math.max(0, entry.indexOf('=')));
        if (keyOf(entry).isEmpty() || key.indexOf('-') >= 0 || Character.isDigit(key.charAt(0))) {
            throw new UserError("`" + entry + "` sets no variable; write one such as env=OMP_STACKSIZE=1G");
        } else if (key.startsWith("SCHEDULER_") || key.equals("PWD")) {
            throw new UserError("the farm sets " + key + " itself; choose another variable");
        } else if (variables.put(key, entry) != null) {
            throw new UserError(key + " is given twice; keep one");
        }
    }

    private static List<String> extended(List<String> first, List<String> second) {
        List<String> all = new ArrayList<>(first);
        all.addAll(second);
        return List.copyOf(all);
    }

    private static List<String> flags(String value) {
        List<String> flags = List.of(value.toLowerCase(Locale.ROOT).split(",", -1));
        if (flags.contains("")) {
            throw new UserError("a flag is empty; write flags such as avx2,fma, with no blank after a comma");
        }
        if (value.chars().allMatch(Character::isDigit)) {
            throw new UserError("this names CPU flags, such as avx2; for a number of cores write cores=" + value);
        }
        return flags;
    }

    private static String architecture(String name) {
        return switch (name) {
            case "x86_64", "x86-64", "amd64", "x64" -> "x86_64";
            case "aarch64", "arm64" -> "aarch64";
            default -> throw new UserError("`" + name + "` is not one that the farm runs on; write x86_64 or aarch64");
        };
    }

    private static int signal(String name) {
        int signal = name.length() <= 2 && Character.isDigit(name.charAt(0))
                ? Quantities.count(name, 1, 64)
                : Signal.number(name);
        if (signal == 0 || signal == Signal.KILL || Signal.name(signal).equals("STOP")) {
            throw new UserError("`" + name + "` is not a signal that a job can catch; write one such as USR1 or TERM");
        }
        return signal;
    }
}
