package taskfarm.batch;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An OpenPBS job's chunks, matched with the hosts in its node file. The server knows what each node has granted, but
 * agents can be started only on the hosts in that file, which go by other names.
 *
 * @param unreachable the nodes that have granted CPUs, and on which no agent can be started
 */
record PbsHosts(List<Grant> grants, List<String> unreachable, Map<String, List<String>> vnodesByHost) {
    /**
     * @param listed the node file's hosts, with the CPUs to assume where the server doesn't tell
     * @param firstHost the host of the first chunk, where the batch script runs
     */
    static PbsHosts of(List<Grant> listed, List<PbsChunk> chunks, String firstHost) {
        Map<String, PbsChunk> nodes = new LinkedHashMap<>();
        chunks.stream().filter(PbsChunk::inNodeFile).forEach(chunk -> nodes.merge(chunk.node(), chunk, PbsChunk::plus));
        chunks.stream()
                .filter(chunk -> !chunk.inNodeFile())
                .forEach(chunk -> nodes.merge(chunk.node(), chunk, PbsChunk::plus));
        Map<String, PbsChunk> byHost = match(listed, List.copyOf(nodes.values()));
        List<Grant> grants = new ArrayList<>();
        for (Grant host : listed) {
            PbsChunk node = byHost.get(host.host());
            grants.add(node == null ? host : node.grantOn(host.host()));
        }
        byHost.values().forEach(node -> nodes.remove(node.node()));
        List<String> unreachable = new ArrayList<>();
        for (PbsChunk node : nodes.values()) {
            if (node.inNodeFile() || node.cpus() == 0) {
                continue;
            }
            if (node.node().equals(chunks.get(0).node())
                    && Grant.find(listed, firstHost).isEmpty()) {
                grants.add(0, node.grantOn(firstHost));
            } else {
                unreachable.add(node.node());
            }
        }
        Map<String, List<String>> vnodes = new HashMap<>();
        byHost.forEach((host, node) -> vnodes.put(host, node.vnodes()));
        return new PbsHosts(List.copyOf(grants), List.copyOf(unreachable), vnodes);
    }

    /** Matches nodes with hosts by name, and the rest by position, as the node file follows the order of the chunks. */
    private static Map<String, PbsChunk> match(List<Grant> listed, List<PbsChunk> nodes) {
        Map<String, PbsChunk> byHost = new HashMap<>();
        List<PbsChunk> nodesLeft = new ArrayList<>();
        for (PbsChunk node : nodes) {
            Grant host = Grant.find(listed, node.node()).orElse(null);
            if (host != null) {
                byHost.put(host.host(), node);
            } else if (node.inNodeFile()) {
                nodesLeft.add(node);
            }
        }
        List<String> hostsLeft = Grant.hostNames(listed).stream()
                .filter(host -> !byHost.containsKey(host))
                .toList();
        if (hostsLeft.size() == nodesLeft.size()) {
            for (int i = 0; i < hostsLeft.size(); i++) {
                byHost.put(hostsLeft.get(i), nodesLeft.get(i));
            }
        }
        return byHost;
    }
}
