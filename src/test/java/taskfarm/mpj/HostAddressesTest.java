package taskfarm.mpj;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import taskfarm.mpj.HostAddresses.Candidate;
import taskfarm.protocol.Link;
import taskfarm.protocol.Secret;

class HostAddressesTest {
    @Test
    void realNetworksComeBeforeBridgesAndLoopback() throws IOException {
        List<Candidate> candidates = List.of(
                on("lo", "::1"),
                on("lo", "127.0.0.1"),
                on("docker0", "172.17.0.1"),
                on("ib0", "192.0.2.7"),
                on("eth0", "fe80::1"),
                on("eth0", "2001:db8::7"),
                on("eth0", "198.51.100.7"));

        assertThat(HostAddresses.bestFirst(candidates))
                .containsExactly(
                        "198.51.100.7",
                        "192.0.2.7",
                        "2001:db8:0:0:0:0:0:7",
                        "172.17.0.1",
                        "127.0.0.1",
                        "0:0:0:0:0:0:0:1");
    }

    @Test
    void aListenerOnAllAddressesNamesLoopbackAndAnswersThere() throws IOException {
        Secret secret = Secret.generate();
        CompletableFuture<Link> arrival = new CompletableFuture<>();
        try (MasterListener listener = MasterListener.open(secret, arrival::complete, failure -> {});
                Link agent =
                        AgentConnector.connect(List.of("127.0.0.1"), listener.port(), secret, LoopbackMaster.PATIENCE);
                Link master = arrival.join()) {
            assertThat(listener.addresses()).contains("127.0.0.1");
            new LoopbackMaster.Ends(master, agent).assertWorking();
        }
    }

    private static Candidate on(String device, String address) throws IOException {
        return new Candidate(device, InetAddress.getByName(address));
    }
}
