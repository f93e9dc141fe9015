package taskfarm.mpj;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static taskfarm.mpj.LoopbackMaster.noise;
import static taskfarm.mpj.LoopbackMaster.read;
import static taskfarm.protocol.Link.MAX_FRAME;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.mpj.LoopbackMaster.Ends;
import taskfarm.mpj.NioLink.Outbox;
import taskfarm.os.Threads;
import taskfarm.protocol.Link;

@Timeout(120)
class RemoteLinkTest {
    @RegisterExtension
    final LoopbackMaster loopback = new LoopbackMaster();

    @TempDir
    Path directory;

    @Test
    void framesOfEverySizeComeBackInOrderFromAnotherJvm() throws Exception {
        EchoAgent.start(loopback, directory);
        Link link = loopback.closeLater(loopback.arrival());
        byte[] sent = noise(3_000_000);

        for (int from = 0, size = 2; from < sent.length; from += size, size = 2 + (size * 31) % 3000) {
            link.send(Arrays.copyOfRange(sent, from, Math.min(from + size, sent.length)));
        }
        assertThat(read(link, sent.length)).isEqualTo(sent);

        for (int size : new int[] {0, 2, 7, 8, 9, MAX_FRAME - 1, MAX_FRAME}) {
            link.send(noise(size));
            assertThat(link.receive()).isEqualTo(noise(size));
        }
    }

    @Test
    void theLastFramesOfAJvmThatLeavesArriveAndItLeavesNoTrace() throws Exception {
        EchoAgent agent = EchoAgent.start(loopback, directory);
        Link link = loopback.closeLater(loopback.arrival());

        link.send(EchoAgent.LEAVE);
        assertThat(agent.process().getInputStream().readAllBytes()).asString().isEmpty();
        assertThat(agent.process().waitFor()).isZero();
        link.send(noise(MAX_FRAME));

        for (int i = 0; i < EchoAgent.FAREWELL_FRAMES; i++) {
            assertThat(link.receive()).hasSize(MAX_FRAME);
        }
        assertThatIOException().isThrownBy(link::receive).withMessage("the connection was closed");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aKilledJvmEndsItsOwnLinkOnly() throws Exception {
        Ends other = loopback.join();
        EchoAgent agent = EchoAgent.start(loopback, directory);
        Link link = loopback.closeLater(loopback.arrival());
        FutureTask<byte[]> receiving = blockedReceive(link);

        agent.close();

        assertThatThrownBy(receiving::get).hasCauseInstanceOf(IOException.class);
        link.send(new byte[1]);
        assertThatIOException().isThrownBy(link::receive);
        other.assertWorking();
    }

    @Test
    void aFrozenJvmBlocksNobodyAndMissesNothing() throws Exception {
        Ends other = loopback.join();
        EchoAgent agent = EchoAgent.start(loopback, directory);
        Link link = loopback.closeLater(loopback.arrival());
        byte[] sent = noise(60 * MAX_FRAME);

        agent.freeze();
        for (int from = 0; from < sent.length; from += MAX_FRAME) {
            link.send(Arrays.copyOfRange(sent, from, from + MAX_FRAME));
        }
        other.assertWorking();
        agent.thaw();
        assertThat(read(link, sent.length)).isEqualTo(sent);

        agent.freeze();
        for (int i = 0; i < 60; i++) {
            link.send(new byte[MAX_FRAME]);
        }
        link.close();
        assertThatIOException().isThrownBy(link::receive).withMessage("the link was closed");
    }

    @Test
    void closingUnblocksBothEnds() throws Exception {
        Ends ends = loopback.join();
        FutureTask<byte[]> here = blockedReceive(ends.master());
        FutureTask<byte[]> there = blockedReceive(ends.agent());

        ends.master().close();

        assertThatThrownBy(here::get).hasRootCauseMessage("the link was closed");
        assertThatThrownBy(there::get).hasRootCauseMessage("the connection was closed");
    }

    @Test
    void framesThatWaitAreJoinedAndNeverSplit() throws Exception {
        Ends ends = loopback.join();
        int size = 70;
        int count = 100_000;
        for (int i = 0; i < count; i++) {
            ends.master().send(new byte[size]);
        }

        int frames = 0;
        for (int bytes = 0; bytes < size * count; frames++) {
            int length = ends.agent().receive().length;
            assertThat(length % size).isZero();
            bytes += length;
        }
        assertThat(frames).as("a window of single frames, then full ones").isLessThan(2000);
    }

    @Test
    void oneDirectionFlowsWhileNobodyReadsTheOther() throws Exception {
        Ends ends = loopback.join();
        for (int i = 0; i < 40; i++) {
            ends.agent().send(new byte[MAX_FRAME]);
            ends.master().send(new byte[MAX_FRAME]);
        }

        assertThat(read(ends.agent(), 40 * MAX_FRAME)).hasSize(40 * MAX_FRAME);
        assertThat(read(ends.master(), 40 * MAX_FRAME)).hasSize(40 * MAX_FRAME);
    }

    @Test
    void aReaderThatNeverReadsFailsTheLinkInTheEnd() throws Exception {
        Ends ends = loopback.join();
        byte[] frame = new byte[MAX_FRAME];
        for (int i = 0; i < Outbox.CAPACITY / MAX_FRAME + 20; i++) {
            ends.master().send(frame);
        }

        assertThatIOException().isThrownBy(ends.master()::receive).withMessageContaining("32 MiB unread");
    }

    @Test
    void anOversizedFrameFailsTheLink() throws Exception {
        Ends ends = loopback.join();

        ends.agent().send(new byte[MAX_FRAME + 1]);

        assertThatIOException().isThrownBy(ends.agent()::receive).withMessageContaining("102401 bytes");
        assertThatIOException().isThrownBy(ends.master()::receive);
    }

    @Test
    void linksOutliveTheListener() throws Exception {
        Ends ends = loopback.join();

        loopback.listener.close();

        ends.assertWorking();
    }

    private static FutureTask<byte[]> blockedReceive(Link link) {
        FutureTask<byte[]> task = new FutureTask<>(link::receive);
        Thread thread = Threads.start("test-receiver", task);
        await().atMost(LoopbackMaster.PATIENCE).until(() -> thread.getState() == Thread.State.WAITING);
        return task;
    }
}
