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
import taskfarm.agent.Worker;
import taskfarm.job.Cause;
import taskfarm.os.Raw;
import taskfarm.os.Signal;
import taskfarm.os.Threads;

/** What a thread may still do and hold once it has been given up. */
class GivenUpTest extends SupervisedTest {
    private static final Duration BRIEF = Duration.ofMillis(100);
    private static final int F_SETSIG = 10;
    private static final int F_SETLEASE = 1024;
    private static final int F_GETLEASE = 1025;
    private static final int F_RDLCK = 0;
    private static final int SIGWINCH = 28;

    private final FileWait wait = new FileWait();

    /** A lease on the log holds an open for writing, as a hung server would. */
    @Test
    void anOpenThatReturnsTooLateLeavesTheLogAlone() throws Exception {
        Files.writeString(folder.resolve("job.slog"), "later\n");
        Jobs job = bash("true");
        job.timeout = BRIEF;
        Future<Object> opening;
        try (NativeBlock name = new NativeBlock(256)) {
            int lease = Libc.open(name.holding(job.directory + "/job.slog"), Libc.O_RDONLY | Libc.O_CLOEXEC, 0);
            try {
                Libc.fcntl(lease, F_SETSIG, SIGWINCH);
                assumeTrue(Libc.fcntl(lease, F_SETLEASE, F_RDLCK) == 0, "this file system has no leases");
                opening = inWorkplace(place -> place.files().open(job.launch(), job.directory));
                Jobs.until(() -> Libc.fcntl(lease, F_GETLEASE, 0) != F_RDLCK);
                giveUp();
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
        Jobs job = bash("echo new");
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
        Future<Object> starting = inWorkplace(place -> {
            place.starter().enter(directory);
            place.files().open(launch, directory);
            giveUp();
            place.starter().start(launch, directory, place.files());
        });
        assertThatThrownBy(starting::get).cause().hasMessage(ExitReason.STOPPED);
    }

    @Test
    void heldThreadsAreCountedAndBeyondTheCapOnlyAStopGivesOneUp() throws Exception {
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        WorkerSlot runner = supervisor.newSlot();
        Semaphore held = new Semaphore(0);
        CompletableFuture<Void> server = new CompletableFuture<>();
        Jobs job = bash("true");
        job.timeout = BRIEF;
        job.variables = hanging(held, server);
        try {
            for (int i = 0; i < WorkerSlot.MOST_HELD_SHIFTS; i++) {
                assertThat(tickedWhileHeld(runner, job, held).relief.get().cause())
                        .isEqualTo(Cause.TIMEOUT);
            }
            Worker last = tickedWhileHeld(runner, job, held);
            assertThat(runner.isRunning()).isTrue();
            assertThat(supervisor.shifts()).isEqualTo(1 + WorkerSlot.MOST_HELD_SHIFTS);

            runner.stop(Signal.TERM);
            assertThat(last.relief.get().cause()).isEqualTo(Cause.STOPPED);
        } finally {
            server.complete(null);
        }
        Jobs.until(() -> supervisor.shifts() == 1);
    }

    private Worker tickedWhileHeld(WorkerSlot runner, Jobs job, Semaphore held) throws InterruptedException {
        Worker worker = worker(runner);
        worker.start(job);
        held.acquire();
        for (int tick = 0; tick < 10; tick++) {
            runner.relieveIfHeld();
        }
        return worker;
    }

    /** Variables that hold the thread which reads them, just before the start, in a wait that no signal ends. */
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

    private void giveUp() {
        for (int tick = 0; tick < 10; tick++) {
            wait.tick(true, BRIEF);
        }
        assertThat(wait.isGivenUp()).isTrue();
    }

    private interface Steps {
        void takeIn(WorkerResources place) throws StartFailure;
    }

    private Future<Object> inWorkplace(Steps steps) {
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        return onNewThread(() -> {
            WorkerResources place = WorkerResources.open(supervisor, wait);
            try {
                steps.takeIn(place);
                return null;
            } finally {
                place.close();
            }
        });
    }

    private static <T> Future<T> onNewThread(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Threads.start("test-worker", task);
        return task;
    }
}
