package taskfarm.protocol;

import java.util.Optional;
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

    default byte[] toBytes() {
        RecordWriter out = new RecordWriter();
        if (this instanceof Cancel cancel) {
            out.begin("cancel").put("signal", cancel.signal());
        } else if (this instanceof Join join) {
            out.begin("join").put("host", join.host());
        }
        out.end();
        return out.take();
    }

    /** The name of the empty file that stands for this request where no payload can be sent. */
    default String flag() {
        return this instanceof Cancel ? Mailbox.CANCEL_FLAG : Mailbox.JOIN_FLAG;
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
            default -> null;
        });
    }
}
