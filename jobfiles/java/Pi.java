import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import taskfarm.api.TaskFarm;
import taskfarm.api.TaskFarmBuilder;

/**
 * Estimates pi by throwing darts, in calls that each have their own seed.
 *
 * <pre>
 * javac -cp SCHEDULER/lib/scheduler.jar Pi.java
 * java -cp SCHEDULER/lib/scheduler.jar:. Pi [BACKEND [USER@HOST:DIR]]
 * </pre>
 */
public final class Pi {
    private static final int CALLS = 100;
    private static final int DARTS = 10_000_000;

    private Pi() {}

    public static void main(String[] args) throws Exception {
        TaskFarmBuilder builder =
                TaskFarm.builder().time(Duration.ofMillis(100)).memory(64 << 20).seed(1);
        if (args.length > 0) {
            builder.backend(args[0]);
        }
        if (args.length > 1) {
            builder.remote(args[1]);
        }
        try (TaskFarm farm = builder.open()) {
            List<Long> hits = farm.map(Pi::hits, Collections.nCopies(CALLS, DARTS));
            long all = hits.stream().mapToLong(Long::longValue).sum();
            System.out.printf(Locale.ROOT, "pi is about %.4f%n", 4.0 * all / CALLS / DARTS);

            // For so short a call the farm warns that a run of its own costs more than the work.
            Future<String> host =
                    farm.submit(() -> Files.readString(Path.of("/proc/sys/kernel/hostname")), Duration.ofMinutes(10));
            System.out.println("one more call ran on " + host.get().strip());
        }
    }

    private static long hits(int darts) {
        SplittableRandom random = new SplittableRandom(TaskFarm.seed());
        long hits = 0;
        for (int i = 0; i < darts; i++) {
            double x = random.nextDouble();
            double y = random.nextDouble();
            hits += x * x + y * y < 1 ? 1 : 0;
        }
        return hits;
    }
}
