package taskfarm.cli;

import java.time.Duration;
import java.util.List;
import taskfarm.farm.Master;
import taskfarm.job.Job;
import taskfarm.job.Threads;
import taskfarm.workflow.Follower;

/** Hands the lines that are appended to the job file to the master. */
final class Intake {
    private static final Duration PERIOD = Duration.ofMillis(200);

    private Intake() {}

    /** Never returns. Its thread is its own, so that a slow file system can't hold up {@code cancel}. */
    static void serve(Follower follower, Master master) {
        while (true) {
            if (!follower.isBehind()) {
                Threads.pause(PERIOD);
            }
            List<Job> jobs = follower.look();
            if (!jobs.isEmpty()) {
                master.add(() -> offer(jobs, follower, master));
            }
        }
    }

    private static List<Job> offer(List<Job> jobs, Follower follower, Master master) {
        if (master.startsJobs()) {
            return jobs;
        }
        follower.turnAway(jobs);
        return List.of();
    }
}
