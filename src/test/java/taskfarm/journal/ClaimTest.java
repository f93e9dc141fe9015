package taskfarm.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.FarmError;
import taskfarm.job.UserError;

class ClaimTest {
    private static final ProcessIdentity ELSEWHERE = new ProcessIdentity("another boot", 4711, "1");

    @TempDir
    Path path;

    private final List<String> notes = new ArrayList<>();

    private RunFolder folder() {
        return new RunFolder(path.toString());
    }

    private Claim take() throws IOException {
        return Claim.take(folder(), "here", "", Duration.ofHours(1), notes::add);
    }

    private Path hold(ProcessIdentity process, Duration lease, Instant renewed) throws IOException {
        return Files.write(
                folder().fileOf(1, Claim.KIND), new Holder("n7", process, "99", lease, renewed, false).toBytes());
    }

    @Test
    void ofManyThatStartTogetherOneIsTheMaster() throws Exception {
        Callable<Boolean> contender = () -> {
            try {
                return take().number() == 1;
            } catch (UserError refused) {
                assertThat(refused)
                        .hasMessageContaining(
                                "process " + ProcessHandle.current().pid() + " on here");
                return false;
            }
        };
        ExecutorService pool = Executors.newCachedThreadPool();
        List<Boolean> won = new ArrayList<>();
        for (Future<Boolean> result : pool.invokeAll(List.of(contender, contender, contender, contender))) {
            won.add(result.get());
        }
        pool.shutdown();
        assertThat(won).containsOnlyOnce(true);
        assertThat(folder().latestMaster()).isEqualTo(1);
    }

    @Test
    void aReleasedClaimAndADeadProcessesClearAtOnce() throws IOException {
        ProcessIdentity me = ProcessIdentity.current();
        hold(new ProcessIdentity(me.pidSpace(), me.pid(), "an earlier start"), Duration.ofHours(1), Instant.now());
        Claim second = take();
        assertThat(second.crash()).isNotNull();
        second.release();
        assertThat(take().crash()).isNull();
        assertThat(notes).isEmpty();
    }

    @Test
    void aSilentMasterElsewhereIsWaitedOut() throws IOException {
        Instant renewed = Instant.now();
        Duration lease = Duration.ofSeconds(5);
        hold(ELSEWHERE, lease, renewed);
        assertThat(take().number()).isEqualTo(2);
        assertThat(Instant.now()).isAfter(renewed.plus(lease).minusMillis(10));
    }

    @Test
    void aMasterElsewhereLivesWhileItRenewsWhateverItsClockSays() throws IOException {
        Callable<Path> renewal =
                () -> hold(ELSEWHERE, Duration.ofSeconds(1), Instant.now().minusSeconds(86_400));
        ScheduledExecutorService master = Executors.newSingleThreadScheduledExecutor();
        hold(ELSEWHERE, Duration.ofSeconds(1), Instant.EPOCH);
        master.scheduleAtFixedRate(() -> master.submit(renewal), 0, 50, TimeUnit.MILLISECONDS);
        try {
            assertThatThrownBy(this::take).hasMessageContaining("process 4711 on n7 (batch job 99)");
        } finally {
            master.shutdown();
            await().until(master::isTerminated);
        }
    }

    @Test
    void aSupersededMasterMayWriteNoMore() throws IOException {
        Claim first = take();
        first.confirm();
        Files.createFile(first.successor());
        first.renew();
        assertThatThrownBy(first::confirm).isInstanceOf(FarmError.class).hasMessageContaining("took over");
    }
}
