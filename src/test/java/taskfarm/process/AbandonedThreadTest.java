package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.time.Duration;
import java.util.AbstractList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import taskfarm.job.Cause;
import taskfarm.os.Raw;
import taskfarm.os.Signal;
import taskfarm.os.Threads;

/** What a stuck thread may still do and hold once it has been abandoned. */
class AbandonedThreadTest extends SupervisedTest {
    private static final Duration BRIEF = Duration.ofMillis(100);
    private static final int F_SETSIG = 10;
    private static final int F_SETLEASE = 1024;
    private static final int F_GETLEASE = 1025;
    private static final int F_RDLCK = 0;
    private static final int SIGWINCH = 28;

    private final FileWait wait = new FileWait();

    /** A kernel file lease on the log blocks an open for writing, as a hung server would. */
    @Test
    void anOpenThatReturnsTooLateLeavesTheLogAlone() throws Exception {
        Files.writeString(folder.resolve("job.slog"), "later\n");
        JobBuilder job = bash("true");
        job.timeout = BRIEF;
        Future<Object> opening;
        try (NativeBlock name = new NativeBlock(256)) {
            int lease = Libc.open(name.putString(job.directory + "/job.slog"), Libc.O_RDONLY | Libc.O_CLOEXEC, 0);
            try {
                Libc.fcntl(lease, F_SETSIG, SIGWINCH);
                assumeTrue(Libc.fcntl(lease, F_SETLEASE, F_RDLCK) == 0, "this file system has no leases");
                opening = withResources(resources -> resources.files().open(job.launch(), job.directory));
                JobBuilder.until(() -> Libc.fcntl(lease, F_GETLEASE, 0) != F_RDLCK);
                abandonWait();
            } finally {
                Libc.close(lease);
            }
        }
        assertThatThrownBy(opening::get).hasCauseInstanceOf(StartFailure.class);
        assertThat(read("job.slog")).isEqualTo("later\n");
    }

    @Test
    void withATimeoutALogStillStartsEmptyAndMayBeADeviceOrAPipe() throws Exception {
        run(bash("echo a much longer line"));
        JobBuilder job = bash("echo new");
        job.timeout = Duration.ofHours(1);
        assertThat(run(job).cause()).isEqualTo(Cause.SUCCESS);
        assertThat(read("job.slog")).isEqualTo("new\n");

        run(bash("ln -sf /dev/null job.slog"));
        assertThat(run(job).cause()).isEqualTo(Cause.SUCCESS);

        run(bash("rm job.slog; mkfifo job.slog"));
        Future<String> piped = onNewThread(() -> read("job.slog"));
        assertThat(run(job).cause()).isEqualTo(Cause.SUCCESS);
        assertThat(piped.get()).isEqualTo("new\n");
    }

    @Test
    void noProgramIsStartedOnceTheThreadIsGivenUp() {
        Launch launch = bash("true").launch();
        String directory = Raw.of(folder);
        Future<Object> starting = withResources(resources -> {
            resources.starter().enter(directory);
            resources.files().open(launch, directory);
            abandonWait();
            resources.starter().start(launch, directory, resources.files());
        });
        assertThatThrownBy(starting::get).cause().hasMessage(ExitReason.STOPPED);
    }

    @Test
    void heldThreadsAreCountedAndBeyondTheCapOnlyAStopGivesOneUp() throws Exception {
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        WorkerSlot slot = supervisor.newSlot();
        Semaphore held = new Semaphore(0);
        CompletableFuture<Void> server = new CompletableFuture<>();
        JobBuilder job = bash("true");
        job.timeout = BRIEF;
        job.variables = hanging(held, server);
        try {
            for (int i = 0; i < WorkerSlot.MAX_ABANDONED_RUNNERS; i++) {
                assertThat(tickedWhileStuck(slot, job, held).replacement.get().cause())
                        .isEqualTo(Cause.TIMEOUT);
            }
            Worker last = tickedWhileStuck(slot, job, held);
            assertThat(slot.isRunning()).isTrue();
            assertThat(supervisor.runnerCount()).isEqualTo(1 + WorkerSlot.MAX_ABANDONED_RUNNERS);

            slot.stop(Signal.TERM);
            assertThat(last.replacement.get().cause()).isEqualTo(Cause.STOPPED);
        } finally {
            server.complete(null);
        }
        JobBuilder.until(() -> supervisor.runnerCount() == 1);
    }

    private Worker tickedWhileStuck(WorkerSlot slot, JobBuilder job, Semaphore held) throws InterruptedException {
        Worker worker = worker(slot);
        worker.start(job);
        held.acquire();
        for (int tick = 0; tick < 10; tick++) {
            slot.replaceIfStuck();
        }
        return worker;
    }

    /** Variables that block the thread which reads them, just before the spawn, in a wait that no signal ends. */
    private static List<String> hanging(Semaphore held, CompletableFuture<Void> server) {
        return new AbstractList<>() {
            @Override
            public String get(int index) {
                throw new IndexOutOfBoundsException(index);
            }

            @Override
            public int size() {
                held.release();
                server.join();
                return 0;
            }
        };
    }

    private void abandonWait() {
        for (int tick = 0; tick < 10; tick++) {
            wait.tick(true, BRIEF);
        }
        assertThat(wait.isAbandoned()).isTrue();
    }

    private interface Steps {
        void runWith(WorkerResources resources) throws StartFailure;
    }

    private Future<Object> withResources(Steps steps) {
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        return onNewThread(() -> {
            WorkerResources resources = WorkerResources.open(supervisor, wait);
            try {
                steps.runWith(resources);
                return null;
            } finally {
                resources.close();
            }
        });
    }

    private static <T> Future<T> onNewThread(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Threads.start("test-worker", task);
        return task;
    }
}
