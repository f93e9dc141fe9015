package taskfarm.protocol;

import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import taskfarm.job.Ranges;
import taskfarm.job.Selection;
import taskfarm.job.State;
import taskfarm.journal.Fields;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RecordScanner;
import taskfarm.journal.RecordWriter;
import taskfarm.os.Raw;
import taskfarm.os.Signal;

/** What the user who started a run can ask of its live master. Each is answered with a {@link Reply}. */
public sealed interface Request {
    /** Stop the run, as this signal would. */
    record Cancel(int signal) implements Request {}

    /** Open a port for the agents that this host is about to start, and publish the contact file. */
    record Join(String host) implements Request {}

    /** Stop or withdraw these jobs, and go on with the others. */
    record CancelJobs(Selection jobs) implements Request {}

    /** Put these jobs at the front of the queue; with {@code redo}, even those that have succeeded. */
    record Retry(Selection jobs, boolean redo) implements Request {}

    /** Start nothing more, and end when the running jobs have. */
    record Drain() implements Request {}

    default byte[] toBytes() {
        RecordWriter out = new RecordWriter();
        if (this instanceof Cancel cancel) {
            out.begin("cancel").put("signal", cancel.signal());
        } else if (this instanceof Join join) {
            out.begin("join").put("host", join.host());
        } else if (this instanceof CancelJobs cancel) {
            put(out.begin("cancel-jobs"), cancel.jobs());
        } else if (this instanceof Retry retry) {
            put(out.begin("retry").put("redo", retry.redo()), retry.jobs());
        } else {
            out.begin("drain");
        }
        out.end();
        return out.take();
    }

    /** The name of the empty file that stands for this request where no payload can be sent; empty where none does. */
    default String flag() {
        return this instanceof Cancel ? Mailbox.CANCEL_FLAG : this instanceof Join ? Mailbox.JOIN_FLAG : "";
    }

    /** Empty where the request is damaged, or of a kind that a later release has added. */
    static Optional<Request> of(Mailbox.PendingRequest pendingRequest) {
        String payload = pendingRequest.payload();
        if (payload == null) {
            return Optional.of(
                    pendingRequest.id().equals(Mailbox.CANCEL_FLAG)
                            ? new Cancel(Signal.TERM)
                            : new Join("another host"));
        }
        return RecordScanner.first(Raw.bytes(payload), in -> switch (in.type()) {
            case "cancel" -> new Cancel(in.count("signal", 64));
            case "join" -> new Join(in.text("host"));
            case "cancel-jobs" -> new CancelJobs(selection(in));
            case "retry" -> new Retry(selection(in), in.has("redo"));
            case "drain" -> new Drain();
            default -> null;
        });
    }

    private static void put(RecordWriter out, Selection jobs) {
        out.put("lines", Objects.toString(jobs.lines(), ""))
                .put("name", Objects.toString(jobs.name(), ""))
                .put("matching", Objects.toString(jobs.matching(), ""));
        out.put("states", jobs.states() != null).putAll("state", Objects.requireNonNullElse(jobs.states(), Set.of()));
    }

    private static Selection selection(Fields in) {
        return new Selection(
                in.has("lines") ? Ranges.parse(in.text("lines")) : null,
                in.has("name") ? in.text("name") : null,
                in.has("states")
                        ? in.texts("state").stream().map(State::valueOf).collect(Collectors.toSet())
                        : null,
                in.has("matching") ? in.text("matching") : null);
    }
}
