package taskfarm.mpj;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Named.named;

import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.mpj.LoopbackMaster.Ends;

/** Bytes that change on the way. */
@Timeout(120)
class LinkCorruptionTest {
    // Places in a niodev message.
    private static final int KIND = 0;
    private static final int STATIC_LENGTH = 24;
    private static final int DYNAMIC_LENGTH = 28;
    private static final int SECTION_TYPE = 81;
    private static final int SECTION_LENGTH = 85;
    private static final int PAYLOAD = 89;

    @RegisterExtension
    final LoopbackMaster loopback = new LoopbackMaster();

    private FaultyRelay relay;

    @BeforeEach
    void openRelay() throws Exception {
        relay = loopback.closeLater(new FaultyRelay(LoopbackMaster.LOOPBACK, 0, loopback.listener.port()));
    }

    static Stream<Named<UnaryOperator<byte[]>>> faults() {
        return Stream.of(
                edit("payload", message -> message.put(PAYLOAD, (byte) 9)),
                edit("section longer than the message", message -> message.putInt(SECTION_LENGTH, 1 << 20)),
                edit("section in an object stream", message -> message.put(SECTION_TYPE, (byte) 9)),
                edit("oversized", message -> message.putInt(STATIC_LENGTH, 1 << 20)),
                edit("data in the long protocol", message -> message.putInt(KIND, -22)),
                edit("answer in the long protocol", message -> message.putInt(KIND, -23)),
                edit("gigabyte behind a small sum", message -> message.putInt(STATIC_LENGTH, -1 << 30)
                        .putInt(DYNAMIC_LENGTH, 1 << 30)));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aDamagedFrameFailsBothEnds(UnaryOperator<byte[]> fault) throws Exception {
        Ends ends = loopback.join(LoopbackMaster.HERE, relay.port());
        ends.assertWorking();

        relay.fault = fault;
        ends.agent().send(new byte[] {1, 2, 3});

        assertThatIOException().isThrownBy(ends.master()::receive);
        assertThatIOException().isThrownBy(ends.agent()::receive);
    }

    @Test
    void bytesThatMpjCannotParseAreSkippedInSilenceAndNeverDelivered() throws Exception {
        Ends ends = loopback.join(LoopbackMaster.HERE, relay.port());
        ends.assertWorking();

        relay.fault = piece ->
                ByteBuffer.allocate(64 + piece.length).position(64).put(piece).array();
        ends.agent().send(new byte[] {1, 2, 3});

        assertThat(ends.master().receive()).containsExactly(1, 2, 3);
    }

    @Test
    void aReplayedFrameFailsItsOwnLinkOnly() throws Exception {
        Ends other = loopback.join();
        Ends ends = loopback.join(LoopbackMaster.HERE, relay.port());
        ends.assertWorking();

        relay.fault = piece ->
                ByteBuffer.allocate(2 * piece.length).put(piece).put(piece).array();
        ends.agent().send(new byte[] {1, 2, 3});

        assertThat(ends.master().receive()).containsExactly(1, 2, 3);
        assertThatIOException().isThrownBy(ends.master()::receive).withMessageContaining("replayed");
        other.assertWorking();
    }

    /** The agent's greeting, and its half of the first exchange in {@code Init}. */
    @ParameterizedTest
    @ValueSource(ints = {41, 24})
    void aSetUpThatIsCutOffIsTriedAgain(int length) throws Exception {
        AtomicBoolean cut = new AtomicBoolean();
        relay.fault = piece -> {
            if ((piece.length == length || piece.length == 32 + length) && !cut.getAndSet(true)) {
                throw new IllegalStateException("cut");
            }
            return piece;
        };

        loopback.join(LoopbackMaster.HERE, relay.port()).assertWorking();

        assertThat(cut).isTrue();
    }

    private static Named<UnaryOperator<byte[]>> edit(String name, Consumer<ByteBuffer> edit) {
        return named(name, piece -> {
            edit.accept(ByteBuffer.wrap(piece));
            return piece;
        });
    }
}
