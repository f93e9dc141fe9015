package taskfarm.batch;

import static taskfarm.batch.BatchVariables.text;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A part of an OpenPBS job that lies on one node.
 *
 * @param node PBS's name for the node, which need not be its host's
 * @param memory in bytes; 0 where none was asked for
 * @param inNodeFile whether it has an MPI process, and with that a line in {@code PBS_NODEFILE}
 * @param threads its {@code ompthreads}; 1 where that isn't given
 */
record PbsChunk(String node, int cpus, long memory, int gpus, boolean inNodeFile, int threads, List<String> vnodes) {
    /**
     * From three lists of the job's record, which have the chunks in the same order.
     *
     * <pre>
     * exec_host = n1/0*4+n2/0
     * exec_vnode = (n1[0]:ncpus=2:mem=1gb+n1[1]:ncpus=2:mem=1gb)+(n2:ncpus=1:ngpus=1)
     * Resource_List.select = 1:ncpus=4:mem=2gb:ompthreads=2+1:ncpus=1:ngpus=1
     * </pre>
     */
    static List<PbsChunk> of(Map<String, String> job) {
        String[] hosts = text(job, "exec_host").split("\\+", -1);
        List<String> given = alignedWith(hosts, List.of(text(job, "exec_vnode").split("\\)\\+\\(", -1)));
        List<String> asked = alignedWith(hosts, expandSelect(text(job, "Resource_List.select"), hosts.length));
        List<PbsChunk> chunks = new ArrayList<>();
        for (int i = 0; i < hosts.length; i++) {
            int star = hosts[i].indexOf('*');
            int cpus = star < 0 ? 1 : PbsAttributes.count(hosts[i].substring(star + 1));
            List<String> processes = values(asked.get(i), "mpiprocs");
            if (hosts[i].indexOf('/') > 0) {
                chunks.add(new PbsChunk(
                        hosts[i].substring(0, hosts[i].indexOf('/')),
                        cpus,
                        sum(given.get(i), "mem", PbsAttributes::bytes),
                        (int) sum(given.get(i), "ngpus", PbsAttributes::count),
                        processes.isEmpty() ? cpus > 0 : PbsAttributes.count(processes.get(0)) > 0,
                        (int) Math.max(1, sum(asked.get(i), "ompthreads", PbsAttributes::count)),
                        Stream.of(given.get(i).replace("(", "").split("\\+", -1))
                                .map(vnode -> vnode.split("[:)]", 2)[0])
                                .toList()));
            }
        }
        return chunks;
    }

    /** Adds up two chunks. If either has CPUs but no memory, the node's memory limit is unknown. */
    PbsChunk plus(PbsChunk other) {
        boolean limited = (memory > 0 || cpus == 0) && (other.memory > 0 || other.cpus == 0);
        return new PbsChunk(
                node,
                cpus + other.cpus,
                limited ? memory + other.memory : 0,
                gpus + other.gpus,
                inNodeFile || other.inNodeFile,
                Math.min(threads, other.threads),
                Stream.concat(vnodes.stream(), other.vnodes.stream()).distinct().toList());
    }

    /** Grants at least one CPU: a worker needs one, and in a {@link Grant} 0 would mean all of the host's. */
    Grant grantOn(String host) {
        return new Grant(host, Math.max(1, cpus), memory, gpus);
    }

    /** Returns one entry for each host. A list of another length can't be matched with the hosts, and gives blanks. */
    private static List<String> alignedWith(String[] hosts, List<String> list) {
        return list.size() == hosts.length ? list : Collections.nCopies(hosts.length, "");
    }

    /** {@code 2:ncpus=4} stands for two chunks. */
    private static List<String> expandSelect(String select, int most) {
        List<String> chunks = new ArrayList<>();
        for (String kind : select.split("\\+", -1)) {
            int times = Math.max(1, BatchVariables.number(kind.split(":", 2)[0]));
            chunks.addAll(Collections.nCopies(Math.min(times, most + 1), kind));
        }
        return chunks;
    }

    private static long sum(String chunk, String resource, ToLongFunction<String> amount) {
        return values(chunk, resource).stream().mapToLong(amount).sum();
    }

    private static List<String> values(String chunk, String resource) {
        return Pattern.compile("(?:^|:)" + resource + "=(\\w+)")
                .matcher(chunk)
                .results()
                .map(found -> found.group(1))
                .toList();
    }
}
