package taskfarm.schedule;

import java.time.Instant;
import taskfarm.job.Event;
import taskfarm.os.Units;

/** Warns once where jobs keep far more threads busy than their host has CPUs, which slows all of them. */
final class ThreadWarning {
    private static final double CROWDED = 1.5;

    private final Decisions decisions;
    private boolean given;

    ThreadWarning(Decisions decisions) {
        this.decisions = decisions;
    }

    void seen(RunningAttempt attempt, int threads, int processes, Instant now) {
        attempt.threads = threads;
        int wanted = 0;
        for (RunningAttempt running : attempt.host.running()) {
            wanted += Math.max(running.threads, Math.max(running.resources.workers(), running.attempt.cores()));
        }
        int cpus = attempt.host.hardware.cpus();
        if (given || wanted < CROWDED * cpus) {
            return;
        }
        given = true;
        int cores = Math.max(1, attempt.attempt.cores());
        String remedy = processes > 1 && cores > 1 && attempt.mpi == null
                ? "each of its " + processes + " processes starts OMP_NUM_THREADS=" + cores
                        + " threads, so if they are MPI ranks, write ranks=" + processes + " in place of cores="
                : cores > 1 || attempt.attempt.cores() == 1
                        ? "it ignores OMP_NUM_THREADS, so pass {cores} to its own option for threads, or give cores="
                                + Math.min(threads, cpus)
                        : "give --cores 1, which sets OMP_NUM_THREADS=1, or --cores " + Math.min(threads, cpus);
        decisions.record(new Event.Noted(
                now,
                "the job on line " + attempt.record().job().line() + " keeps " + threads
                        + " threads busy but took " + Units.count(cores, "core") + ", and the jobs on "
                        + attempt.attempt.host()
                        + " want " + wanted + " of its " + Units.count(cpus, "CPU") + "; " + remedy));
    }
}
