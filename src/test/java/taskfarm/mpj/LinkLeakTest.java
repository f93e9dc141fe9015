package taskfarm.mpj;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.protocol.Link;

@Timeout(180)
class LinkLeakTest {
    private static final int ROUNDS = Integer.getInteger("star.rounds", 18);

    @RegisterExtension
    final LoopbackMaster loopback = new LoopbackMaster();

    private final List<WeakReference<ClassLoader>> loaders = new ArrayList<>();

    @Test
    void joinsAndLossesLeaveNoThreadDescriptorOrLoader() throws Exception {
        joinAndLose(0);
        Set<Thread> threads = Thread.getAllStackTraces().keySet();
        int descriptors = descriptors();

        for (int round = 0; round < ROUNDS; round++) {
            joinAndLose(round);
            hangUpInInit();
        }

        await().pollInSameThread().atMost(LoopbackMaster.PATIENCE).untilAsserted(() -> {
            assertThat(Thread.getAllStackTraces().keySet()).isSubsetOf(threads);
            assertThat(descriptors()).isLessThanOrEqualTo(descriptors);
        });
        await().pollInterval(Duration.ofMillis(300))
                .atMost(LoopbackMaster.PATIENCE)
                .untilAsserted(() -> {
                    System.gc();
                    assertThat(loaders).allMatch(loader -> loader.refersTo(null));
                });
    }

    private void joinAndLose(int round) throws Exception {
        try (Link agent = AgentConnector.connect(
                        LoopbackMaster.HERE, loopback.listener.port(), loopback.secret, LoopbackMaster.PATIENCE);
                Link master = loopback.arrival()) {
            new LoopbackMaster.Ends(master, agent).assertWorking();
            for (Link link : List.of(master, agent)) {
                Object rank = new ReflectiveAccess(link).inner("world").get("mpi", Object.class);
                loaders.add(new WeakReference<>(rank.getClass().getClassLoader()));
            }
            switch (round % 3) {
                case 0 -> agent.close();
                case 1 -> master.close();
                default -> agent.send(new byte[Link.MAX_FRAME + 1]);
            }
            assertThatIOException().isThrownBy(master::receive);
        }
    }

    private void hangUpInInit() throws Exception {
        Dialer dialer = new Dialer(loopback.listener.port(), loopback.secret, UUID.randomUUID());
        AuthenticatedSocket out = dialer.toMaster(LoopbackMaster.HERE, LoopbackMaster.PATIENCE);
        dialer.toAgent(out, LoopbackMaster.PATIENCE).close();
        out.close();
    }

    private static int descriptors() {
        return new File("/proc/self/fd").list().length;
    }
}
