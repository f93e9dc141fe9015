package taskfarm.master;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import taskfarm.journal.Mailbox;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.Threads;
import taskfarm.protocol.Reply;
import taskfarm.protocol.Request;

/**
 * Where {@code cancel}, {@code retry} and {@code join} arrive. It reads the run folder's {@link Mailbox} on a thread of its own, carries
 * out each request, and writes the reply.
 */
final class CancelRetryJoinHandler {
    /** A request should take effect within a second, and a run that waits should cost next to nothing. */
    private static final Duration PERIOD = Duration.ofMillis(250);

    /** Listing the folder costs far more than reading its time, but only that shows what other hosts have put there. */
    private static final int LOOKS_TO_A_LISTING = 4;

    private final Mailbox mailbox;
    private final AgentPort port;
    private final StopEscalation stops;
    private final JobRequests jobs;
    private final Notices notices;
    /** A flag stays raised, and so does a request whose reply could not be written. Each is carried out once. */
    private final Set<String> unanswered = new HashSet<>();

    private boolean closed;

    CancelRetryJoinHandler(Mailbox mailbox, AgentPort port, StopEscalation stops, JobRequests jobs, Notices notices) {
        this.jobs = jobs;
        this.mailbox = mailbox;
        this.port = port;
        this.stops = stops;
        this.notices = notices;
    }

    void start() {
        // A run that was cancelled while it read its list, or waited for its lease, must start no job.
        answerAll(request -> request instanceof Request.Cancel);
        Threads.start("requests", () -> {
            long seen = 0;
            for (long look = 1; ; look++) {
                Threads.pause(PERIOD);
                long changed = mailbox.lastChange();
                if (changed != seen || look % LOOKS_TO_A_LISTING == 0) {
                    seen = changed;
                    answerAll(request -> true);
                }
            }
        });
    }

    /** Waits for the reply that is being written, since a request may itself have ended the run. */
    synchronized void close() {
        closed = true;
    }

    private Reply handle(Request request) {
        if (request instanceof Request.Cancel cancel) {
            stops.cancel(cancel.signal());
            return Reply.DONE;
        } else if (request instanceof Request.CancelJobs cancel) {
            return jobs.cancel(cancel.jobs());
        } else if (request instanceof Request.Retry retry) {
            return jobs.retry(retry.jobs(), retry.redo());
        } else if (request instanceof Request.Drain) {
            return jobs.drain();
        }
        try {
            port.open();
            return Reply.DONE;
        } catch (FarmError e) {
            notices.warn(((Request.Join) request).host() + " asked to join: " + e.getMessage());
            return new Reply(false, String.valueOf(e.getMessage()));
        }
    }

    private void answerAll(Predicate<Request> wanted) {
        for (Mailbox.PendingRequest pendingRequest : pending()) {
            answer(pendingRequest, wanted);
        }
    }

    private synchronized void answer(Mailbox.PendingRequest pendingRequest, Predicate<Request> wanted) {
        Optional<Request> request = Request.of(pendingRequest);
        if (closed
                || unanswered.contains(pendingRequest.id())
                || (request.isPresent() && !wanted.test(request.get()))) {
            return;
        }
        Reply reply = request.map(this::handle)
                .orElse(new Reply(false, "its master doesn't know this request; use the release that started the run"));
        if (pendingRequest.payload() == null
                || (reply.tooLate() && jobs.areForNextMaster())
                || !send(pendingRequest.id(), reply)) {
            unanswered.add(pendingRequest.id());
        }
    }

    private List<Mailbox.PendingRequest> pending() {
        try {
            return mailbox.pending();
        } catch (FarmError unreadable) {
            return List.of(); // If the run folder is broken for good, the journal says so.
        }
    }

    private boolean send(String id, Reply reply) {
        try {
            mailbox.reply(id, reply.toBytes());
            return true;
        } catch (IOException full) {
            return false;
        }
    }
}
