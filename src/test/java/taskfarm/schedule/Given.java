package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.os.Signal;
import taskfarm.state.CriticalPath;
import taskfarm.state.DependencyGraph;
import taskfarm.state.RunState;

/** Values for tests, from settings written as in a job file. Times are in seconds and sizes in GiB. */
public final class Given {
    public static final long GIB = 1L << 30;
    public static final Instant EPOCH = Instant.parse("2030-01-01T00:00:00Z");
    public static final Build DEFAULT = Build.ofCommandLine("sim", "/bin/sim");

    public static final Membership OWN = new Membership("4711", true, true);

    private Given() {}

    public static Needs needs(String settings) {
        Map<String, String> given = parse(settings);
        double gpus = Double.parseDouble(given.getOrDefault("gpus", "0"));
        return new Needs(
                number(given, "cores", 0),
                number(given, "mem", 0) * GIB,
                (int) Math.ceil(gpus),
                given.containsKey("time") ? Duration.ofSeconds(number(given, "time", 0)) : null,
                null,
                given.getOrDefault("host", ""),
                given.containsKey("cpu") ? List.of(given.get("cpu")) : List.of(),
                given.getOrDefault("arch", ""),
                number(given, "mhz", 0),
                List.of(),
                Signal.number(given.getOrDefault("checkpoint", "")),
                given.getOrDefault("name", ""),
                given.containsKey("after") ? List.of(given.get("after").split(",", 0)) : List.of(),
                List.of(),
                number(given, "priority", 0),
                List.of(),
                number(given, "ranks", 0),
                (int) (gpus % 1 * Needs.WHOLE_GPU));
    }

    public static Job job(int serial, Needs needs) {
        return new Job(serial, serial, "d", "f", List.of(), needs, "d", "c", 0);
    }

    public static List<Job> jobs(int count, IntFunction<String> settings) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(serial -> job(serial, needs(settings.apply(serial))))
                .toList();
    }

    public static List<Job> jobs(int count) {
        return jobs(count, serial -> "");
    }

    public static List<Job> jobs(String... settings) {
        return jobs(settings.length, serial -> settings[serial - 1]);
    }

    /** Eight CPUs in two NUMA nodes; {@code end=} counts from {@link #EPOCH}. */
    public static Host host(String name, String settings) {
        Map<String, String> given = parse(settings);
        return new Host(
                name,
                8,
                List.of(List.of(0, 1, 2, 3), List.of(4, 5, 6, 7)),
                List.of(),
                number(given, "mem", 64) * GIB,
                0,
                IntStream.range(0, number(given, "gpus", 0))
                        .mapToObj(gpu -> "GPU-" + gpu)
                        .toList(),
                "CUDA_VISIBLE_DEVICES",
                given.getOrDefault("arch", "x86_64"),
                given.getOrDefault("model", "Xeon"),
                Set.of(given.getOrDefault("cpu", "sse2")),
                number(given, "mhz", 2000),
                given.containsKey("end") ? EPOCH.plusSeconds(number(given, "end", 0)) : null);
    }

    public static Build build(String name, double speed, String settings) {
        return new Build(name, name, "/bin/" + name, needs(settings), speed, number(parse(settings), "max", 0));
    }

    /** Such as {@code on=DRAIN max=2 retries=1 grace=10 stay=1 same=1 pin=1 per=4}. */
    public static Policy policy(String settings) {
        Map<String, String> given = parse(settings);
        return new Policy(
                Policy.OnFailure.valueOf(given.getOrDefault("on", "STOP")),
                number(given, "max", 0),
                number(given, "retries", 0),
                Duration.ofSeconds(number(given, "grace", 10)),
                given.containsKey("stay"),
                given.containsKey("same"),
                given.containsKey("pin"),
                number(given, "per", 1),
                given.containsKey("limit") ? Map.of("a", number(given, "limit", 0)) : Map.of(),
                given.containsKey("release"),
                number(given, "in", 0));
    }

    public static Event.Began began(Instant time, List<Build> builds, String batchJob) {
        CommandTemplate template = new CommandTemplate(
                "/w",
                "/w",
                builds,
                List.of(),
                CommandTemplate.Mode.DIRECT,
                false,
                true,
                CommandTemplate.Stderr.INHERIT,
                "",
                1,
                false,
                false,
                0);
        return new Event.Began(time, template, "master", batchJob, "scheduler --resume");
    }

    public static Outcome outcome(Cause cause, Integer exit, Integer signal, double seconds) {
        Duration wall = Duration.ofMillis(Math.round(seconds * 1000));
        boolean fine = cause == Cause.SUCCESS;
        return new Outcome(
                cause, exit, signal, wall, wall, 1000L, fine ? "" : "why " + exit, fine ? "" : "err", "", "");
    }

    public static Outcome success(double seconds) {
        return outcome(Cause.SUCCESS, 0, null, seconds);
    }

    public static Outcome exit(int status) {
        return outcome(Cause.EXIT, status, null, 0.005);
    }

    private static int number(Map<String, String> given, String key, int otherwise) {
        return given.containsKey(key) ? Integer.parseInt(given.get(key)) : otherwise;
    }

    private static Map<String, String> parse(String settings) {
        Map<String, String> given = new HashMap<>();
        for (String word : settings.split(" ")) {
            if (!word.isEmpty()) {
                given.put(word.substring(0, word.indexOf('=')), word.substring(word.indexOf('=') + 1));
            }
        }
        return given;
    }

    /** The graph of the listed jobs, as a master gets it. */
    public static DependencyGraph graph(RunState state) {
        DependencyGraph graph = new DependencyGraph(state.began().template());
        state.inFileOrder().forEach(record -> graph.add(record.job()));
        CriticalPath.measure(graph);
        return graph;
    }
}
