package taskfarm.cluster;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import taskfarm.e2e.Farm;

/**
 * Jobs that keep their own record, so that nothing rests on the farm's word. Each holds a lock while any of its
 * processes lives; an attempt that finds it taken writes to {@code overlaps}.
 */
record Witness(Farm farm) {
    /** The body of a job that runs until {@link #release}. */
    static final String HOLD = "hold go";

    private static final String BEFORE = """
            exec 9>"$1.lock" 8<> <(:)
            flock -n 9 || echo "$1" >>overlaps
            hold() { until [[ -e $1 ]]; do read -rt 0.1 -u 8; done; }
            host=$(</proc/sys/kernel/hostname)
            """;
    private static final String STARTED = "echo \"$1 $host $PPID\" >>starts\n";

    /** @param agent the pid of the JVM that started it, as its host counts */
    record Start(String job, String host, long agent) {}

    /** Writes {@code job}, and a {@code jobs.txt} whose FILEs are 1, 2 and so on. */
    void write(int count, String settings, String body) {
        script("", body);
        farm.write(
                "jobs.txt",
                IntStream.rangeClosed(1, count)
                        .mapToObj(job -> ". " + job + " " + settings + "\n")
                        .collect(joining()));
    }

    void script(String traps, String body) {
        farm.script("job", BEFORE + traps + "\n" + STARTED + body + "\necho \"$1\" >>ends");
    }

    void release() {
        farm.write("go", "");
    }

    List<Start> starts() {
        return farm.read("starts")
                .lines()
                .map(line -> line.split(" "))
                .map(words -> new Start(words[0], words[1], Long.parseLong(words[2])))
                .toList();
    }

    void awaitStarts(int count) {
        Farm.until(count + " attempts have started", () -> starts().size() >= count);
    }

    Start firstOn(String host) {
        return starts().stream()
                .filter(start -> start.host().equals(host))
                .findFirst()
                .orElseThrow();
    }

    Map<String, Long> startsByHost() {
        return starts().stream().collect(groupingBy(Start::host, counting()));
    }

    /** The jobs that ran to their end, once for each time. */
    List<String> ends() {
        return farm.read("ends").lines().toList();
    }

    static List<String> eachOf(int count) {
        return IntStream.rangeClosed(1, count).mapToObj(Integer::toString).toList();
    }

    boolean isRunning(String job) {
        return farm.bash("flock -n " + job + ".lock true").status() != 0;
    }

    void awaitNoneRunning() {
        Farm.until("no job is running", () -> starts().stream().noneMatch(start -> isRunning(start.job())));
    }
}
