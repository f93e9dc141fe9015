package taskfarm.mpj;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import taskfarm.mpj.Handshake.Direction;
import taskfarm.mpj.Handshake.WrongSecret;
import taskfarm.protocol.Secret;

class AuthenticationTest {
    private static final InetAddress MASTER = InetAddress.getLoopbackAddress();

    private final Secret secret = Secret.generate();
    private final UUID link = UUID.randomUUID();
    private final byte[] greeting = Handshake.greeting(link, Direction.TO_AGENT);

    @Test
    void aSecretSurvivesItsFileAndShowsNowhereElse() {
        assertThat(Secret.parse(secret.text() + "\r\n").text()).isEqualTo(secret.text());
        assertThat(Secret.generate().text()).hasSize(64).isNotEqualTo(secret.text());
        assertThat(secret.toString()).isEqualTo(Secret.generate().toString());
    }

    @Test
    void aDamagedSecretIsRefusedWithoutBeingQuoted() {
        for (String text : List.of("", secret.text().substring(2), secret.text() + "00", "x".repeat(64))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Secret.parse(text))
                    .withMessage("a secret is 64 hexadecimal digits");
        }
    }

    @Test
    void endsThatShareTheSecretAgreeOnLinkDirectionAndKey() throws IOException {
        Handshake master = master();
        Handshake agent = Handshake.ofAgent(Secret.parse(secret.text()), greeting, master.challenge(), MASTER);
        master.verify(agent.response());

        assertThat(master.link()).isEqualTo(link);
        assertThat(master.direction()).isEqualTo(Direction.TO_AGENT);
        assertThat(open(agent.seal("frames"), sealed(master.seal("frames")))).containsExactly(1, 2, 3);
    }

    @Test
    void theAgentRefusesAnotherSecretAnOldChallengeAndARelay() throws IOException {
        byte[] challenge = master().challenge();
        byte[] newGreeting = Handshake.greeting(link, Direction.TO_AGENT);
        InetAddress relay = InetAddress.getByAddress(new byte[] {127, 0, 0, 2});

        assertThatThrownBy(() -> Handshake.ofAgent(Secret.generate(), greeting, challenge, MASTER))
                .isInstanceOf(WrongSecret.class);
        assertThatThrownBy(() -> Handshake.ofAgent(secret, newGreeting, challenge, MASTER))
                .isInstanceOf(WrongSecret.class);
        assertThatThrownBy(() -> Handshake.ofAgent(secret, greeting, challenge, relay))
                .isInstanceOf(WrongSecret.class);
    }

    @Test
    void theMasterRefusesItsOwnProofAndAnOldResponse() throws IOException {
        Handshake master = master();
        byte[] reflected = Arrays.copyOfRange(master.challenge(), 24, Handshake.CHALLENGE_LENGTH);
        byte[] old = master().response();

        assertThatThrownBy(() -> master.verify(reflected)).isInstanceOf(WrongSecret.class);
        assertThatThrownBy(() -> master.verify(old)).isInstanceOf(WrongSecret.class);
    }

    @Test
    void everyBitOfAFrameIsSealed() throws IOException {
        Handshake handshake = master();
        for (int bit = 0; bit < 8 * (3 + Seal.LENGTH); bit++) {
            byte[] frame = sealed(handshake.seal("frames"));
            frame[bit / 8] ^= (byte) (1 << bit % 8);
            assertThatIOException().isThrownBy(() -> open(handshake.seal("frames"), frame));
        }
    }

    @Test
    void aFrameOpensOnlyAtItsOwnPlaceInItsOwnStream() throws IOException {
        Handshake handshake = master();
        Seal sender = handshake.seal("frames");
        byte[] first = sealed(sender);
        byte[] second = sealed(sender);
        Seal receiver = handshake.seal("frames");
        open(receiver, first);

        assertThatIOException().as("replayed").isThrownBy(() -> open(receiver, first));
        assertThatIOException().as("early").isThrownBy(() -> open(handshake.seal("frames"), second));
        assertThatIOException().as("other stream").isThrownBy(() -> open(handshake.seal("credits"), first));
        assertThatIOException().as("other connection").isThrownBy(() -> open(master().seal("frames"), first));
        assertThatIOException().as("short").isThrownBy(() -> open(handshake.seal("frames"), new byte[5]));
    }

    private Handshake master() throws IOException {
        return Handshake.ofMaster(secret, greeting, MASTER);
    }

    private static byte[] sealed(Seal seal) {
        byte[] frame = Arrays.copyOf(new byte[] {1, 2, 3}, 3 + Seal.LENGTH);
        seal.apply(frame);
        return frame;
    }

    private static byte[] open(Seal seal, byte[] frame) throws IOException {
        return seal.open(frame, frame.length);
    }
}
