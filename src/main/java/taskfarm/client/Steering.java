package taskfarm.client;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import taskfarm.journal.Mailbox;
import taskfarm.os.FarmError;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.protocol.Reply;
import taskfarm.protocol.Request;

/** Sends a live master a request about its jobs, and waits for the reply. */
public final class Steering {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(20);

    /** An NFS client may go on denying a new file for a minute. */
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    private Steering() {}

    /** Returns what the master did; empty where no master is up, or it was ending. A refusal is a {@link UserError}. */
    public static Optional<String> ask(RunHandle run, Request request) {
        run.awaitLaunch();
        if (!run.detector().ofMaster().hasMaster()) {
            return Optional.empty();
        }
        try {
            Reply reply = awaitReply(run, request);
            if (!reply.done() && !reply.tooLate()) {
                throw new UserError(reply.text());
            }
            return reply.done() ? Optional.of(reply.text()) : Optional.empty();
        } catch (IOException e) {
            throw new UserError(
                    run.folder().name() + ": can't ask the run (" + FarmError.reason(e) + "), and nothing was changed");
        }
    }

    private static Reply awaitReply(RunHandle run, Request request) throws IOException {
        PhaseDetector detector = run.detector();
        int asked = detector.master();
        Mailbox mailbox = run.mailbox();
        String id = run.post(request).orElseThrow();
        for (long start = System.nanoTime();
                System.nanoTime() - start < PATIENCE.toNanos();
                Threads.pause(LOOK_AGAIN)) {
            // The phase comes first, so that the reply of a master that has just ended is not missed.
            Phase phase = detector.ofSameMaster();
            Optional<Reply> reply = mailbox.takeReply(id).map(Reply::of);
            if (reply.isPresent()) {
                return reply.get();
            } else if (phase == Phase.SUSPENDED) {
                return new Reply(
                        true,
                        "asked " + detector.describeMaster() + "; it is suspended, and will act when it is resumed");
            } else if (!phase.hasMaster()) {
                mailbox.withdraw(id);
                return Reply.TOO_LATE;
            } else if (detector.master() != asked) {
                mailbox.withdraw(id);
                return awaitReply(run, request);
            }
        }
        mailbox.withdraw(id);
        throw new FarmError(
                detector.describeMaster() + " doesn't answer; see what it has printed, and `scheduler status`");
    }
}
