package taskfarm.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import taskfarm.farm.Master;
import taskfarm.job.FarmError;
import taskfarm.job.Job;
import taskfarm.job.Signal;
import taskfarm.job.Threads;
import taskfarm.journal.Mailbox;
import taskfarm.workflow.run.Follower;

/** What reaches a master from outside. Each has a thread, so that a slow job file can't hold up {@code cancel}. */
final class Watchers {
    private static final Duration PERIOD = Duration.ofMillis(200);
    /** Longer, since a run that waits should cost next to nothing, and no job waits for mail. */
    private static final Duration MAIL_PERIOD = Duration.ofMillis(500);

    private Watchers() {}

    static void watchJobFile(Follower follower, Master master) {
        Threads.start("intake", () -> {
            while (true) {
                if (!follower.isBehind()) {
                    Threads.pause(PERIOD);
                }
                List<Job> jobs = follower.look();
                if (!jobs.isEmpty()) {
                    master.add(() -> offer(jobs, follower, master));
                }
            }
        });
    }

    static void watchMailbox(Mailbox mailbox, Reception door, Halts halts) {
        // A run that was cancelled while it read its list, or waited for its turn, must start no job.
        if (mailbox.holds(Mailbox.Request.CANCEL)) {
            halts.cancel();
        } else {
            Threads.start("mailbox", () -> readMail(mailbox, door, halts));
        }
    }

    /** MPJ's starter passes no signal on, but when it dies the pipe that is our stdin closes. */
    static void watchStarter(Halts halts) {
        Threads.start("starter-watch", () -> {
            try {
                System.in.transferTo(OutputStream.nullOutputStream());
            } catch (IOException closed) {
                // As good as its end.
            }
            halts.signal(Signal.TERM);
        });
    }

    private static List<Job> offer(List<Job> jobs, Follower follower, Master master) {
        if (master.startsJobs()) {
            return jobs;
        }
        follower.turnAway(jobs);
        return List.of();
    }

    private static void readMail(Mailbox mailbox, Reception door, Halts halts) {
        boolean listening = false;
        do {
            Threads.pause(MAIL_PERIOD);
            if (!listening && mailbox.holds(Mailbox.Request.LISTEN)) {
                listening = true;
                try {
                    door.open();
                } catch (FarmError e) {
                    Console.warn(String.valueOf(e.getMessage()));
                }
            }
        } while (!mailbox.holds(Mailbox.Request.CANCEL));
        halts.cancel();
    }
}
