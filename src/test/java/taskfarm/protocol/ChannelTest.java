package taskfarm.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import taskfarm.journal.Samples;
import taskfarm.os.Raw;

class ChannelTest {
    /** Hands back what was sent, in pieces of one size. */
    private record Loop(int piece, Queue<byte[]> frames) implements Link {
        @Override
        public void send(byte[] frame) {
            assertThat(frame.length).isLessThanOrEqualTo(MAX_FRAME);
            for (int from = 0; from < frame.length; from += piece) {
                frames.add(Arrays.copyOfRange(frame, from, Math.min(frame.length, from + piece)));
            }
        }

        @Override
        public byte[] receive() {
            return frames.remove();
        }

        @Override
        public void close() {}
    }

    private static void assertArrives(Samples samples, int piece) throws IOException {
        List<Message> messages = List.of(
                new Message.Hello(samples.host(), samples.count(), true, "4711"),
                new Message.Hello(
                        samples.host().withSiblings(List.of(List.of(0, 32), List.of(1, 33))), 4, false, "4711"),
                new Message.Welcome(
                        samples.template(),
                        samples.span(),
                        true,
                        samples.span(),
                        samples.time(),
                        samples.text(),
                        "make",
                        2,
                        true,
                        12_345_678_901L),
                new Message.StepWaits(7),
                new Message.Assign(
                        samples.job(), samples.attempt(), List.of("/a b"), List.of(12_345_678_901L, 12_345_678_902L)),
                new Message.Running(samples.number()),
                new Message.SetUp("exit 1"),
                new Message.BusyThreads(1, 2, 3),
                new Message.Ready(samples.number(), samples.outcome(), 0, null),
                new Message.Ready(1, samples.outcome(), 5, Duration.ZERO),
                new Message.Ahead(samples.job(), samples.attempt(), 2, 1),
                new Message.Recall(3),
                new Message.Returned(4),
                new Message.Stop(samples.number(), samples.count(), 15),
                new Message.Dismiss(9),
                new Message.Halted(),
                new Message.Beat(17),
                new Message.Rejected(),
                new Message.Hello(
                        samples.host(), 2, false, "", new Message.Identity(90_000_000_001L, 3, true, List.of(4L, 9L))),
                new Message.Bye());
        Loop loop = new Loop(piece, new ArrayDeque<>());
        Channel channel = new Channel(loop);
        channel.send(messages);
        List<Message> received = new ArrayList<>();
        while (!loop.frames().isEmpty()) {
            received.addAll(channel.receive());
        }
        assertThat(received).isEqualTo(messages);
    }

    @Property(seed = "4", tries = 200)
    void everyMessageArrivesAsItWasHoweverFramesAreCut(
            @ForAll @CharRange(from = 0, to = 255) @StringLength(max = 12) String text,
            @ForAll long number,
            @ForAll @IntRange(min = 1, max = 3000) int piece)
            throws IOException {
        assertArrives(new Samples(text, number), piece);
    }

    @Test
    void aMessageMayBeLongerThanAFrame() throws IOException {
        assertArrives(new Samples("\t".repeat(64 * 1024), 1), Link.MAX_FRAME);
    }

    @Test
    void garbageFailsTheLink() {
        Loop loop = new Loop(100, new ArrayDeque<>());
        loop.send(Raw.bytes("00000000 READY\tid=1\tcause=SUCCESS\n"));
        assertThatThrownBy(new Channel(loop)::receive).isInstanceOf(IOException.class);
    }
}
