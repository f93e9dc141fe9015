package taskfarm.workflow.convert;

import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import taskfarm.input.JobFile;
import taskfarm.input.Quantities;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.os.UserError;
import taskfarm.workflow.convert.ArrayScript.Directive;

/** What a job array's directives ask for each of its tasks, in the terms that SLURM and PBS share. */
final class ArrayRequest {
    private static final int MOST = 1_000_000;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9})(?::(\\d{1,9}))?)?");
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d+(?:\\.\\d+)?)([kmgt]?)(i?b|w)?");

    final BitSet indexes = new BitSet();
    final List<String> submitOptions = new ArrayList<>();
    final Map<String, String> variables = new LinkedHashMap<>();
    final List<String> dropped = new ArrayList<>();
    int step = 1;
    int throttle;
    int cpusPerTask = 1;
    int tasks = 1;
    int nodes = 1;
    int gpus;
    private int gpusPerTask;
    private boolean joinsInError;
    long memory;
    long memoryPerCpu;

    @Nullable
    Duration time;

    String name = "";
    String output = "";
    String error = "";
    String directory = "";
    boolean joinsStderr;

    ArrayRequest(ArrayScript script) {
        for (Directive directive : script.directives()) {
            try {
                if (!(script.isSlurm()
                        ? takeSlurm(directive.option(), directive.value())
                        : takePbs(directive.option(), directive.value()))) {
                    dropped.add(directive.shown());
                }
            } catch (UserError mistake) {
                throw mistake.at(script.name() + ":" + directive.line() + ": " + directive.option());
            }
        }
        if ((long) Math.max(cpusPerTask, gpusPerTask) * tasks > MOST || memoryPerCpu > Long.MAX_VALUE / cores()) {
            throw new UserError(script.name()
                    + ": each task asks for more CPUs, GPUs or memory than any host has; check its numbers");
        }
        gpus = Math.max(gpus, gpusPerTask * tasks);
        output = joinsInError ? error : output;
        if (indexes.isEmpty()) {
            throw new UserError(
                    script.name()
                            + ": it has no `#SBATCH --array`, `#PBS -J` or `#PBS -t` line above its first command; add the one that you give on the command line");
        }
    }

    int cores() {
        return cpusPerTask * tasks;
    }

    long bytes() {
        return memory > 0 ? memory : memoryPerCpu * cores();
    }

    private boolean takeSlurm(String option, String value) {
        switch (option) {
            case "-a", "--array" -> takeIndexes(value);
            case "-c", "--cpus-per-task" -> cpusPerTask = count(value);
            case "-n", "--ntasks", "--ntasks-per-node", "--tasks-per-node" -> tasks = count(value);
            case "-N", "--nodes" -> nodes = count(value.replaceFirst("-.*", ""));
            case "--mem" -> memory = size(value, "m");
            case "--mem-per-cpu" -> memoryPerCpu = size(value, "m");
            case "-t", "--time" -> time = slurmTime(value);
            case "-J", "--job-name" -> name = value;
            case "-o", "--output", "--out" -> output = value;
            case "-e", "--error", "--err" -> error = value;
            case "-D", "--chdir", "--workdir" -> directory = value;
            case "-p", "--partition" -> submitOptions.addAll(List.of("--queue", value));
            case "-A", "--account" -> submitOptions.addAll(List.of("--account", value));
            case "-G", "--gpus", "--gpus-per-node" -> gpus = count(value.replaceFirst(".*:", ""));
            case "--gpus-per-task" -> gpusPerTask = count(value.replaceFirst(".*:", ""));
            case "--gres" -> {
                boolean onlyGpus = value.matches("gpu(:[^,]*)?");
                gpus = !onlyGpus ? gpus : value.matches(".*:\\d+") ? count(value.replaceFirst(".*:", "")) : 1;
                return onlyGpus && value.matches("gpu(:\\d+)?");
            }
            case "--export" -> {
                takeVariables(value);
                return !value.toUpperCase(Locale.ROOT).startsWith("NONE");
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean takePbs(String option, String value) {
        switch (option) {
            case "-J", "-t" -> takeIndexes(value);
            case "-l" -> Stream.of(value.split(",", 0)).forEach(this::takePbsResource);
            case "-N" -> name = value;
            case "-o" -> output = pbsPath(value);
            case "-e" -> error = pbsPath(value);
            case "-d" -> directory = value;
            case "-j" -> {
                joinsStderr = !value.equals("n");
                joinsInError = value.equals("eo");
            }
            case "-q" -> submitOptions.addAll(List.of("--queue", value));
            case "-A" -> submitOptions.addAll(List.of("--account", value));
            case "-v" -> takeVariables(value);
            case "-W" -> {
                boolean isThrottle = value.startsWith("max_run_subjobs=");
                throttle = isThrottle ? count(value.replaceFirst(".*=", "")) : throttle;
                return isThrottle;
            }
            default -> {
                return option.equals("-V");
            }
        }
        return true;
    }

    /** Such as {@code walltime=1:00:00} or {@code select=1:ncpus=4:mem=8gb}. */
    private void takePbsResource(String resource) {
        for (String part : resource.startsWith("walltime=") ? List.of(resource) : List.of(resource.split(":", 0))) {
            String value = part.substring(part.indexOf('=') + 1);
            switch (part.replaceFirst("=.*", "")) {
                case "walltime" -> time = clock(value);
                case "select", "nodes" -> nodes = value.matches("\\d+") ? count(value) : 1;
                case "ncpus", "ppn", "procs" -> cpusPerTask = count(value);
                case "mem" -> memory = size(value, "");
                case "pmem" -> memoryPerCpu = size(value, "");
                case "ngpus", "gpus" -> gpus = Quantities.count(value, 0, 1000);
                default -> dropped.add("-l " + part);
            }
        }
    }

    private void takeIndexes(String value) {
        String[] parts = value.split("%", 2);
        throttle = parts.length == 2 ? count(parts[1]) : throttle;
        indexes.clear();
        for (String range : parts[0].replaceAll("^\\[|]$", "").split(",", -1)) {
            Matcher numbers = RANGE.matcher(range);
            if (!numbers.matches()) {
                throw new UserError("`" + range + "` is no index or range; write numbers such as 1-100:2%10");
            }
            int first = Integer.parseInt(numbers.group(1));
            int last = numbers.group(2) == null ? first : Integer.parseInt(numbers.group(2));
            step = numbers.group(3) == null ? 1 : count(numbers.group(3));
            if (last < first) {
                throw new UserError("`" + range + "` runs backwards; put the lower index first");
            }
            JobFile.requireWithinLimit(indexes.cardinality() + (last - first + 1L) / step);
            for (long index = first; index <= last; index += step) {
                indexes.set((int) index);
            }
        }
    }

    /** Of two values for one variable the later counts. A job can't be given those that the farm sets. */
    private void takeVariables(String list) {
        for (String entry : list.split(",", 0)) {
            if (entry.matches("(SCHEDULER_\\w*|PWD)=.*")) {
                dropped.add(entry);
            } else if (entry.matches("[A-Za-z_]\\w*=.*")) {
                String[] parts = entry.split("=", 2);
                variables.put(parts[0], parts[1]);
            }
        }
    }

    /** Less any host's name. A folder gets a slash, as PBS names the files in it by itself. */
    private static String pbsPath(String value) {
        String path = value.replaceFirst("^[\\w.-]+:", "");
        return !path.endsWith("/") && Files.isDirectory(Raw.path(PathNames.resolve(ThisProcess.directory(), path)))
                ? path + "/"
                : path;
    }

    private static int count(String value) {
        return Quantities.count(value, 1, MOST);
    }

    /** 0 stands for a whole node's memory. */
    private static long size(String value, String usualUnit) {
        Matcher size = SIZE.matcher(value);
        if (size.matches() && Double.parseDouble(size.group(1)) == 0) {
            return 0;
        }
        return Quantities.size(
                size.matches()
                        ? size.group(1) + (size.group(2).isEmpty() && size.group(3) == null ? usualUnit : size.group(2))
                                + "b"
                        : value);
    }

    /** To SLURM a lone number is minutes, and after a number of days it is hours. */
    private static @Nullable Duration slurmTime(String value) {
        if (value.matches("(?i)unlimited|infinite")) {
            return null;
        } else if (!value.matches("(\\d{1,6}-)?\\d{1,6}(:\\d{1,6}){0,2}")) {
            throw new UserError("`" + value + "` is no time; write one such as 01:30:00");
        }
        String[] days = value.split("-", 2);
        String rest = days[days.length - 1];
        long colons = rest.chars().filter(c -> c == ':').count();
        Duration time = clock(rest + ":0".repeat((int) (days.length == 2 ? 2 - colons : colons == 0 ? 1 : 0)));
        return time.plusDays(days.length == 2 ? Long.parseLong(days[0]) : 0);
    }

    /** Seconds, with minutes, hours and days before them. */
    private static Duration clock(String value) {
        if (!value.matches("\\d{1,9}(:\\d{1,6}){0,3}")) {
            throw new UserError("`" + value + "` is no time; write one such as 01:30:00");
        }
        long[] units = {1, 60, 3600, 86_400};
        String[] parts = value.split(":", 0);
        return Duration.ofSeconds(IntStream.range(0, parts.length)
                .mapToLong(i -> Long.parseLong(parts[parts.length - 1 - i]) * units[i])
                .sum());
    }
}
