package taskfarm.mpj;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** This host's addresses, read from its interfaces. A name service could stall, and often answers 127.0.1.1. */
final class HostAddresses {
    /** Bridges to containers and guests, whose addresses are the same on every host. */
    private static final List<String> BRIDGES = List.of("docker", "podman", "virbr", "lxdbr", "lxcbr", "cni", "br-");

    record Candidate(String device, InetAddress address) {
        private int rank() {
            if (address.isLoopbackAddress()) {
                return address instanceof Inet4Address ? 3 : 4;
            }
            for (String bridge : BRIDGES) {
                if (device.startsWith(bridge)) {
                    return 2;
                }
            }
            return address instanceof Inet4Address ? 0 : 1;
        }
    }

    private HostAddresses() {}

    static List<String> bestFirst() throws IOException {
        List<Candidate> candidates = new ArrayList<>();
        for (NetworkInterface device : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            if (device.isUp()) {
                for (InetAddress address : Collections.list(device.getInetAddresses())) {
                    // Only the bytes: an IPv6 scope names a device of this host, and means nothing on another.
                    candidates.add(new Candidate(device.getName(), InetAddress.getByAddress(address.getAddress())));
                }
            }
        }
        return bestFirst(candidates);
    }

    static List<String> bestFirst(List<Candidate> candidates) {
        return candidates.stream()
                .filter(candidate -> candidate.address() instanceof Inet4Address
                        || !candidate.address().isLinkLocalAddress())
                .sorted(Comparator.comparingInt(Candidate::rank).thenComparing(Candidate::device))
                .map(candidate -> candidate.address().getHostAddress())
                .distinct()
                .toList();
    }
}
