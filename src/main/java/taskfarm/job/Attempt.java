package taskfarm.job;

import java.time.Instant;
import java.util.List;

/**
 * One execution of a job, and the share of a host that it was given.
 *
 * @param id unique in a generation, and rising for each job and each worker
 * @param number 1 for the job's first attempt
 * @param cores 0 where neither the job, its build nor the allocation states any: it then takes one worker
 * @param memory the enforced limit in bytes; 0 for none
 * @param cpus the CPUs that it is bound to; empty without {@code --pin}
 * @param continues whether it takes up a checkpoint, and so appends to the log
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
        Instant start) {

    /** The attempt as it is once it has started, which may be well after it was handed out. */
    public Attempt startedAt(Instant time) {
        return new Attempt(id, serial, number, worker, host, build, cores, memory, gpus, cpus, continues, time);
    }
}
