package taskfarm.mpj;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;
import static taskfarm.mpj.LoopbackMaster.HERE;
import static taskfarm.mpj.LoopbackMaster.LOOPBACK;
import static taskfarm.mpj.LoopbackMaster.PATIENCE;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.mpj.Handshake.Direction;
import taskfarm.os.Threads;
import taskfarm.protocol.Secret;

/** Clients and listeners that don't belong to the run. */
@Timeout(120)
class UntrustedPeerTest {
    @RegisterExtension
    final LoopbackMaster loopback = new LoopbackMaster();

    @Test
    void aWrongSecretIsToldWithoutWaiting() throws Exception {
        assertThatIOException()
                .isThrownBy(() ->
                        AgentConnector.connect(HERE, loopback.listener.port(), Secret.generate(), Duration.ofDays(1)))
                .withMessage("cannot join the master on port " + loopback.listener.port() + ": " + HERE.get(0)
                        + " (the secret is not that of the run which listens there);"
                        + " use the run folder of the run that is live now");

        loopback.join().assertWorking();
        assertThat(loopback.arrivals).isEmpty();
    }

    @Test
    void theListenerHangsUpOnGarbageAndOnAFalseProof() throws Exception {
        Socket garbage = call(loopback.listener.port(), LoopbackMaster.noise(Handshake.GREETING_LENGTH));
        Socket guesser = call(loopback.listener.port(), Handshake.greeting(UUID.randomUUID(), Direction.TO_MASTER));
        guesser.getOutputStream().write(LoopbackMaster.noise(Handshake.RESPONSE_LENGTH));
        guesser.setSoTimeout(20_000); // Less than the time after which any handshake times out.
        garbage.setSoTimeout(20_000);

        assertThat(garbage.getInputStream().readAllBytes()).isEmpty();
        assertThat(guesser.getInputStream().readAllBytes()).hasSize(Handshake.CHALLENGE_LENGTH);
        loopback.join().assertWorking();
    }

    @Test
    void aSlowListenerWithTwoAddressesGetsTheProofAtOnlyOne() throws Exception {
        ServerSocket listener = loopback.closeLater(new ServerSocket(0, 2, LoopbackMaster.LOOPBACK));
        Dialer dialer = new Dialer(listener.getLocalPort(), loopback.secret, UUID.randomUUID());
        FutureTask<AuthenticatedSocket> dialing =
                new FutureTask<>(() -> dialer.toMaster(List.of(HERE.get(0), HERE.get(0)), LoopbackMaster.PATIENCE));
        new Thread(dialing).start();
        List<Socket> calls = List.of(loopback.closeLater(listener.accept()), loopback.closeLater(listener.accept()));
        List<byte[]> challenges = new ArrayList<>();
        for (Socket call : calls) {
            byte[] greeting = call.getInputStream().readNBytes(Handshake.GREETING_LENGTH);
            challenges.add(Handshake.ofMaster(loopback.secret, greeting, LoopbackMaster.LOOPBACK)
                    .challenge());
        }

        calls.get(0).getOutputStream().write(challenges.get(0));
        calls.get(1).getOutputStream().write(challenges.get(1));

        dialing.get().close();
        int proved = 0;
        for (Socket call : calls) {
            try {
                proved += call.getInputStream().readNBytes(Handshake.RESPONSE_LENGTH).length;
            } catch (SocketException reset) {
                // The loser was closed with its challenge unread.
            }
        }
        assertThat(proved).isEqualTo(Handshake.RESPONSE_LENGTH);
    }

    @Test
    void idleConnectionsMakeRoomForAnAgent() throws Exception {
        Socket oldest = call(loopback.listener.port(), new byte[0]);
        for (int i = 0; i < Acceptor.MAX_PENDING; i++) {
            call(loopback.listener.port(), new byte[0]);
        }

        loopback.join().assertWorking();
        oldest.setSoTimeout(10_000);
        assertThat(oldest.getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void anAgentThatFallsSilentInInitHoldsUpNobody() throws Exception {
        Dialer dialer = new Dialer(loopback.listener.port(), loopback.secret, UUID.randomUUID());
        AuthenticatedSocket out = dialer.toMaster(HERE, PATIENCE);
        loopback.closeLater(out.channel());
        SocketChannel in = loopback.closeLater(dialer.toAgent(out, PATIENCE).channel());

        loopback.join().assertWorking();

        assertThat(in.socket().getInputStream().readNBytes(24)).hasSize(24);
        loopback.listener.close();
        assertThat(in.socket().getInputStream().read()).isEqualTo(-1);
        await().atMost(PATIENCE).until(() -> !loopback.failures.isEmpty());
        assertThat(loopback.failures).singleElement().asString().contains("while MPJ Express started");
        assertThat(loopback.arrivals).isEmpty();
    }

    @Test
    void initGivesUpOnASilentRank() throws Exception {
        SocketChannel in = connection().get(0);
        SocketChannel out = connection().get(0);

        assertThatIOException()
                .isThrownBy(() -> NioWorld.open(NioWorld.AGENT, in, out, Duration.ofMillis(200)))
                .withMessageContaining("fell silent");
        assertThat(in.isOpen() || out.isOpen()).isFalse();
    }

    @Test
    void deadSilentAndFalseAddressesArePassedOver() throws Exception {
        int port = loopback.listener.port();
        loopback.closeLater(new ServerSocket(port, 16, InetAddress.getByName("127.0.0.2")));
        loopback.closeLater(new FaultyRelay(InetAddress.getByName("127.0.0.3"), port, port));
        loopback.closeLater(new Socket()).bind(new InetSocketAddress("127.0.0.4", port));

        assertThatIOException()
                .isThrownBy(() ->
                        AgentConnector.connect(List.of("127.0.0.2", "127.0.0.4"), port, loopback.secret, Duration.ZERO))
                .withMessageContainingAll("127.0.0.2 (no answer)", "127.0.0.4 (", "firewall");
        assertThatIOException()
                .isThrownBy(() -> AgentConnector.connect(List.of("127.0.0.3"), port, loopback.secret, PATIENCE))
                .withRootCauseInstanceOf(Handshake.WrongSecret.class);
        loopback.join(List.of("127.0.0.2", "127.0.0.3", "127.0.0.4", HERE.get(0)), port)
                .assertWorking();
    }

    /** Holds {@code Init} at the rendezvous, which is the only time that its ports and MPJ's own are open. */
    @Test
    void callersOnThePortsOfInitAreNeverHeard() throws Exception {
        List<SocketChannel> up = connection();
        List<SocketChannel> down = connection();
        Communicator master = MpjClassLoader.ofNiodevRank();
        NioDevice device = new NioDevice(master.device(), up.get(0), down.get(0));
        loopback.closeLater(device::close);
        ReflectiveAccess fields = new ReflectiveAccess(master.device());
        List<Socket> strangers = new ArrayList<>();
        FutureTask<NioWorld> agent =
                new FutureTask<>(() -> NioWorld.open(NioWorld.AGENT, down.get(1), up.get(1), PATIENCE));

        try (Rendezvous rendezvous = new Rendezvous(NioWorld.MASTER)) {
            call(rendezvous.port(), new byte[0]);
            call(rendezvous.port(), LoopbackMaster.noise(100));
            device.aroundSelector(rendezvous::stop, () -> {});
            Thread init = Threads.start("test-init", () -> {
                master.init(NioWorld.MASTER, rendezvous.configuration());
            });
            await().atMost(PATIENCE).until(() -> fields.find("clientSock", Socket.class) != null);
            for (String port : List.of("wport", "rport")) {
                strangers.add(call(fields.get(port, Integer.class), new byte[0]));
                strangers.add(call(fields.get(port, Integer.class), LoopbackMaster.noise(100)));
            }
            Threads.start("test-agent", agent);
            rendezvous.serve();
            init.join();
        }

        loopback.closeLater(agent.get()::close);
        master.send(new byte[] {7}, 0);
        byte[] received = new byte[1];
        assertThat(agent.get().receive(received, 0)).isOne();
        assertThat(received).containsExactly(7);
        for (Socket stranger : strangers) {
            assertThatIOException()
                    .as("reset without being accepted")
                    .isThrownBy(() -> stranger.getInputStream().read())
                    .isInstanceOf(SocketException.class);
        }
    }

    private Socket call(int port, byte[] words) throws IOException {
        Socket socket = loopback.closeLater(new Socket(LOOPBACK, port));
        socket.getOutputStream().write(words);
        return socket;
    }

    private List<SocketChannel> connection() throws IOException {
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0))) {
            SocketChannel client = loopback.closeLater(SocketChannel.open(server.getLocalAddress()));
            return List.of(client, loopback.closeLater(server.accept()));
        }
    }
}
