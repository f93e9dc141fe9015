package taskfarm.mpj;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;
import static taskfarm.mpj.Star.HERE;
import static taskfarm.mpj.Star.LOOPBACK;
import static taskfarm.mpj.Star.PATIENCE;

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

/** Callers and listeners that don't belong to the run. */
@Timeout(120)
class StarStrangerTest {
    @RegisterExtension
    final Star star = new Star();

    @Test
    void aWrongSecretIsToldWithoutWaiting() throws Exception {
        assertThatIOException()
                .isThrownBy(() -> AgentConnector.connect(HERE, star.hub.port(), Secret.draw(), Duration.ofDays(1)))
                .withMessage("cannot join the master on port " + star.hub.port() + ": " + HERE.get(0)
                        + " (the secret is not that of the run which listens there);"
                        + " use the run folder of the run that is live now");

        star.join().assertWorking();
        assertThat(star.arrivals).isEmpty();
    }

    @Test
    void theHubHangsUpOnGarbageAndOnAFalseProof() throws Exception {
        Socket garbage = call(star.hub.port(), Star.noise(Handshake.GREETING_LENGTH));
        Socket guesser = call(star.hub.port(), Handshake.greeting(UUID.randomUUID(), Direction.TO_MASTER));
        guesser.getOutputStream().write(Star.noise(Handshake.RESPONSE_LENGTH));
        guesser.setSoTimeout(20_000); // Less than the time after which any caller is dismissed.
        garbage.setSoTimeout(20_000);

        assertThat(garbage.getInputStream().readAllBytes()).isEmpty();
        assertThat(guesser.getInputStream().readAllBytes()).hasSize(Handshake.CHALLENGE_LENGTH);
        star.join().assertWorking();
    }

    @Test
    void aSlowHubWithTwoAddressesGetsTheProofAtOnlyOne() throws Exception {
        ServerSocket hub = star.closeLater(new ServerSocket(0, 2, Star.LOOPBACK));
        Dialer dialer = new Dialer(hub.getLocalPort(), star.secret, UUID.randomUUID());
        FutureTask<Wire> dialing =
                new FutureTask<>(() -> dialer.toMaster(List.of(HERE.get(0), HERE.get(0)), Star.PATIENCE));
        new Thread(dialing).start();
        List<Socket> calls = List.of(star.closeLater(hub.accept()), star.closeLater(hub.accept()));
        List<byte[]> challenges = new ArrayList<>();
        for (Socket call : calls) {
            byte[] greeting = call.getInputStream().readNBytes(Handshake.GREETING_LENGTH);
            challenges.add(
                    Handshake.ofMaster(star.secret, greeting, Star.LOOPBACK).challenge());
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
    void idleCallersMakeRoomForAnAgent() throws Exception {
        Socket oldest = call(star.hub.port(), new byte[0]);
        for (int i = 0; i < Acceptor.MAX_CALLERS; i++) {
            call(star.hub.port(), new byte[0]);
        }

        star.join().assertWorking();
        oldest.setSoTimeout(10_000);
        assertThat(oldest.getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void anAgentThatFallsSilentInInitHoldsUpNobody() throws Exception {
        Dialer dialer = new Dialer(star.hub.port(), star.secret, UUID.randomUUID());
        Wire out = dialer.toMaster(HERE, PATIENCE);
        star.closeLater(out.channel());
        SocketChannel in = star.closeLater(dialer.toAgent(out, PATIENCE).channel());

        star.join().assertWorking();

        assertThat(in.socket().getInputStream().readNBytes(24)).hasSize(24);
        star.hub.close();
        assertThat(in.socket().getInputStream().read()).isEqualTo(-1);
        await().atMost(PATIENCE).until(() -> !star.failures.isEmpty());
        assertThat(star.failures).singleElement().asString().contains("while MPJ Express started");
        assertThat(star.arrivals).isEmpty();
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
        int port = star.hub.port();
        star.closeLater(new ServerSocket(port, 16, InetAddress.getByName("127.0.0.2")));
        star.closeLater(new FaultyRelay(InetAddress.getByName("127.0.0.3"), port, port));
        star.closeLater(new Socket()).bind(new InetSocketAddress("127.0.0.4", port));

        assertThatIOException()
                .isThrownBy(() ->
                        AgentConnector.connect(List.of("127.0.0.2", "127.0.0.4"), port, star.secret, Duration.ZERO))
                .withMessageContainingAll("127.0.0.2 (no answer)", "127.0.0.4 (", "firewall");
        assertThatIOException()
                .isThrownBy(() -> AgentConnector.connect(List.of("127.0.0.3"), port, star.secret, PATIENCE))
                .withRootCauseInstanceOf(Handshake.WrongSecret.class);
        star.join(List.of("127.0.0.2", "127.0.0.3", "127.0.0.4", HERE.get(0)), port)
                .assertWorking();
    }

    /** Holds {@code Init} at the rendezvous, which is the only time that its ports and MPJ's own are open. */
    @Test
    void callersOnThePortsOfInitAreNeverHeard() throws Exception {
        List<SocketChannel> up = connection();
        List<SocketChannel> down = connection();
        Communicator master = MpjClassLoader.ofNiodevRank();
        NioDevice device = new NioDevice(master.device(), up.get(0), down.get(0));
        star.closeLater(device::close);
        ReflectiveAccess fields = new ReflectiveAccess(master.device());
        List<Socket> strangers = new ArrayList<>();
        FutureTask<NioWorld> agent =
                new FutureTask<>(() -> NioWorld.open(NioWorld.AGENT, down.get(1), up.get(1), PATIENCE));

        try (Rendezvous rendezvous = new Rendezvous(NioWorld.MASTER)) {
            call(rendezvous.port(), new byte[0]);
            call(rendezvous.port(), Star.noise(100));
            device.aroundSelector(rendezvous::stop, () -> {});
            Thread init = Threads.start("test-init", () -> {
                master.init(NioWorld.MASTER, rendezvous.configuration());
            });
            await().atMost(PATIENCE).until(() -> fields.find("clientSock", Socket.class) != null);
            for (String port : List.of("wport", "rport")) {
                strangers.add(call(fields.get(port, Integer.class), new byte[0]));
                strangers.add(call(fields.get(port, Integer.class), Star.noise(100)));
            }
            Threads.start("test-agent", agent);
            rendezvous.serve();
            init.join();
        }

        star.closeLater(agent.get()::close);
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
        Socket socket = star.closeLater(new Socket(LOOPBACK, port));
        socket.getOutputStream().write(words);
        return socket;
    }

    private List<SocketChannel> connection() throws IOException {
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0))) {
            SocketChannel caller = star.closeLater(SocketChannel.open(server.getLocalAddress()));
            return List.of(caller, star.closeLater(server.accept()));
        }
    }
}
