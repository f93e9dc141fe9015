package taskfarm.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.Outcome;
import taskfarm.os.Raw;

/** Gives a test real supervisors, and workers that each have a thread of their own. */
@Timeout(120)
abstract class SupervisedTest {
    static final Duration SHORT_GRACE = Duration.ofMillis(200);
    static final Duration ENDLESS_GRACE = Duration.ofHours(1);
    static final List<String> ENVIRONMENT = List.of("PATH=/usr/bin:/bin", "KEPT=kept", "REPLACED=old", "PWD=/old");

    @TempDir
    Path folder;

    final List<String> stderr = new CopyOnWriteArrayList<>();
    private final List<Supervisor> supervisors = new ArrayList<>();
    private final List<Worker> workers = new ArrayList<>();

    static final class Worker {
        final WorkerSlot slot;
        final AtomicInteger stillRunning = new AtomicInteger();
        final CompletableFuture<Outcome> replacement = new CompletableFuture<>();
        private final ExecutorService thread = Executors.newSingleThreadExecutor();

        Worker(WorkerSlot slot) {
            this.slot = slot;
        }

        Future<Outcome> start(JobBuilder job) {
            Launch launch = job.launch();
            return thread.submit(() -> slot.run(launch, stillRunning::incrementAndGet, replacement::complete));
        }

        Outcome run(JobBuilder job) throws Exception {
            return start(job).get();
        }
    }

    Supervisor supervisor(Duration grace) {
        Supervisor supervisor =
                Supervisor.start(Supervisor.drawMark(), ENVIRONMENT, grace, bytes -> stderr.add(Raw.of(bytes)), "");
        supervisors.add(supervisor);
        return supervisor;
    }

    Worker worker(Supervisor supervisor) {
        return worker(supervisor.newSlot());
    }

    Worker worker(WorkerSlot slot) {
        Worker worker = new Worker(slot);
        workers.add(worker);
        return worker;
    }

    Worker worker(Duration grace) {
        return worker(supervisor(grace));
    }

    Outcome run(JobBuilder job) throws Exception {
        return worker(ENDLESS_GRACE).run(job);
    }

    JobBuilder bash(String script) {
        return JobBuilder.bash(folder, script);
    }

    String read(String name) throws IOException {
        return Raw.of(Files.readAllBytes(folder.resolve(name)));
    }

    int pidIn(String name) throws IOException {
        return JobBuilder.pidIn(folder.resolve(name));
    }

    static void without(String features) {
        System.setProperty("taskfarm.without", features);
    }

    @AfterEach
    void closeAll() {
        supervisors.forEach(Supervisor::close);
        workers.forEach(worker -> worker.thread.shutdown());
        System.clearProperty("taskfarm.without");
    }
}
