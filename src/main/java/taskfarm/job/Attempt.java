package taskfarm.job;

import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;

/**
 * One execution of a job, and the share of a host that it was given. An MPI job runs on its first host, and the components up to {@code cpus} describe that one.
 *
 * @param id unique in a generation, and rising for each job and each worker
 * @param number 1 for the job's first attempt
 * @param cores 0 where neither the job, its build nor the allocation states any: it then takes one worker. For an MPI job, those of each rank
 * @param memory the enforced limit in bytes; 0 for none
 * @param cpus the CPUs that it is bound to; empty without {@code --pin}
 * @param continues whether it takes up a checkpoint, and so appends to the log
 * @param parts where the ranks of an MPI job are, in their order; empty for any other job
 */
public record Attempt(
        long id,
        int serial,
        int number,
        int worker,
        String host,
        String build,
        int cores,
        long memory,
        List<String> gpus,
        List<Integer> cpus,
        boolean continues,
        Instant start,
        List<Part> parts) {
    /** The ranks of an MPI job on one host, and the worker that looks after them. */
    public record Part(String host, int worker, int ranks, List<String> gpus, List<Integer> cpus) {}

    /** The attempt as it is once it has started, which may be well after it was handed out. */
    public Attempt startedAt(Instant time) {
        return new Attempt(id, serial, number, worker, host, build, cores, memory, gpus, cpus, continues, time, parts);
    }

    public Attempt withParts(List<Part> all) {
        return new Attempt(id, serial, number, worker, host, build, cores, memory, gpus, cpus, continues, start, all);
    }

    /** Whether it stands for an MPI job on one of its further hosts, where the worker starts nothing. The journal has no such attempts. */
    public boolean isFurtherPart() {
        return !parts.isEmpty() && parts.get(0).worker() != worker;
    }

    /** The id that the journal knows it by. The further parts of an MPI job have the ids that follow that. */
    public long idOfWhole() {
        return id - Math.max(0, parts.stream().map(Part::worker).toList().indexOf(worker));
    }

    /** The cores that it takes on all its hosts; at least 1. */
    public int allCores() {
        int ranks = 0;
        for (int i = 0; i < parts.size(); i++) {
            ranks += parts.get(i).ranks();
        }
        return Math.max(1, ranks) * Math.max(1, cores);
    }

    /** The names of all its hosts, with commas between them. */
    public String hosts() {
        return parts.isEmpty() ? host : parts.stream().map(Part::host).collect(Collectors.joining(","));
    }

    /** What it takes of each host, as if each were a job of its own. */
    public List<Attempt> byHost() {
        return parts.isEmpty()
                ? List.of(this)
                : parts.stream()
                        .map(part -> new Attempt(
                                id,
                                serial,
                                number,
                                part.worker(),
                                part.host(),
                                build,
                                Math.max(1, cores) * part.ranks(),
                                memory,
                                part.gpus(),
                                part.cpus(),
                                continues,
                                start,
                                List.of()))
                        .toList();
    }
}
