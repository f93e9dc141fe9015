package taskfarm.journal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.job.Ranges;

/** Events as journal records; docs/journal.md lists them. Stored runs depend on every name here. */
public final class EventCodec {
    private EventCodec() {}

    public static void write(RecordWriter out, Event event) {
        if (event instanceof Event.Started started) {
            ValueCodec.put(out.begin("started"), started.attempt());
        } else if (event instanceof Event.Ended ended) {
            ValueCodec.put(out.begin("ended"), ended.attempt());
            ValueCodec.put(out.put("at", ended.time()), ended.outcome());
            out.put(
                    "verdict",
                    ended.verdict() == Event.Verdict.FINAL
                            ? ""
                            : ended.verdict().name());
        } else if (event instanceof Event.Passed passed) {
            ValueCodec.put(out.begin("passed"), passed.attempt());
            ValueCodec.put(out, passed.outcome());
        } else if (event instanceof Event.Listed listed) {
            ValueCodec.put(out.begin("listed"), listed.job());
        } else {
            writeRare(out, event);
        }
        out.end();
    }

    /** Null for a kind of record that a later release has added. */
    public static @Nullable Event read(Fields in) {
        return switch (in.type()) {
            case "started" -> new Event.Started(ValueCodec.attempt(in));
            case "ended" ->
                new Event.Ended(
                        in.instant("at"),
                        ValueCodec.attempt(in),
                        ValueCodec.outcome(in),
                        in.has("verdict") ? in.constant("verdict", Event.Verdict.class) : Event.Verdict.FINAL);
            case "passed" -> new Event.Passed(ValueCodec.attempt(in), ValueCodec.outcome(in));
            case "listed" -> new Event.Listed(ValueCodec.job(in));
            case "began" ->
                new Event.Began(
                        in.instant("at"),
                        ValueCodec.template(in),
                        in.text("host"),
                        in.text("batch"),
                        in.text("resume"));
            case "dropped" -> new Event.Dropped(serial(in));
            case "reopened" -> new Event.Reopened(serial(in));
            case "joined" ->
                new Event.Joined(
                        in.instant("at"),
                        in.count("id"),
                        ValueCodec.host(in),
                        in.count("first"),
                        in.count("workers"),
                        in.count("per"),
                        in.has("own"),
                        in.number("mark"),
                        in.text("batch"),
                        in.count("position"));
            case "took-over" -> new Event.TookOver(in.instant("at"), in.text("host"), in.text("batch"), lengths(in));
            case "bookmarked" ->
                new Event.Bookmarked(in.count("submission"), in.amount("bytes"), in.count("lines"), in.amount("sum"));
            case "discarded" -> new Event.Discarded(serial(in));
            case "left" -> new Event.Left(in.instant("at"), in.count("id"), in.text("reason"));
            case "revoked" -> new Event.Revoked(serial(in), in.number("id"), in.text("reason"));
            case "refused" -> new Event.Refused(serial(in), in.text("reason"));
            case "waiting" -> new Event.Waiting(waits(in));
            case "noted" -> new Event.Noted(in.instant("at"), in.text("text"));
            case "selected" -> new Event.Selected(serials(in), in.text("options"));
            case "cancelled" -> new Event.Cancelled(in.instant("at"), serials(in));
            case "retried" -> new Event.Retried(in.instant("at"), serials(in));
            case "drained" -> new Event.Drained(in.instant("at"));
            case "finished" ->
                in.has("left")
                        ? new Event.Finished(in.instant("at"), in.count("status"), in.number("left") != 0)
                        : new Event.Finished(in.instant("at"), in.count("status"));
            default -> null;
        };
    }

    private static void writeRare(RecordWriter out, Event event) {
        if (event instanceof Event.Began began) {
            out.begin("began").put("at", began.time()).put("host", began.host()).put("batch", began.batchJob());
            ValueCodec.put(out.put("resume", began.resumeCommand()), began.template());
        } else if (event instanceof Event.Dropped dropped) {
            out.begin("dropped").put("job", dropped.serial());
        } else if (event instanceof Event.Reopened reopened) {
            out.begin("reopened").put("job", reopened.serial());
        } else if (event instanceof Event.Joined joined) {
            out.begin("joined").put("at", joined.time()).put("id", joined.hostId());
            out.put("per", joined.coresPerWorker()).put("own", joined.fromStart());
            out.put("mark", joined.mark()).put("batch", joined.allocation()).put("position", joined.position());
            ValueCodec.put(out.put("first", joined.firstWorker()).put("workers", joined.workers()), joined.host());
        } else if (event instanceof Event.Left left) {
            out.begin("left").put("at", left.time()).put("id", left.hostId()).put("reason", left.reason());
        } else if (event instanceof Event.Revoked revoked) {
            out.begin("revoked").put("job", revoked.serial()).put("id", revoked.attemptId());
            out.put("reason", revoked.reason());
        } else if (event instanceof Event.Refused refused) {
            out.begin("refused").put("job", refused.serial()).put("reason", refused.reason());
        } else if (event instanceof Event.Waiting waiting) {
            out.begin("waiting");
            for (Event.Wait wait : waiting.waits()) {
                out.put("wait", wait.jobs() + " " + wait.firstSerial() + " " + wait.reason());
            }
        } else if (event instanceof Event.Noted noted) {
            out.begin("noted").put("at", noted.time()).put("text", noted.text());
        } else if (event instanceof Event.Finished finished) {
            out.begin("finished").put("at", finished.time()).putKnown("status", finished.status());
            out.putKnown("left", finished.leftJobs() ? 1 : 0);
        } else if (event instanceof Event.Selected selected) {
            out.begin("selected").put("jobs", selected.serials().toString()).put("options", selected.options());
        } else if (event instanceof Event.Cancelled cancelled) {
            out.begin("cancelled")
                    .put("at", cancelled.time())
                    .put("jobs", cancelled.serials().toString());
        } else if (event instanceof Event.Retried retried) {
            out.begin("retried")
                    .put("at", retried.time())
                    .put("jobs", retried.serials().toString());
        } else if (event instanceof Event.Drained drained) {
            out.begin("drained").put("at", drained.time());
        } else {
            writeForSuccessor(out, event);
        }
    }

    private static void writeForSuccessor(RecordWriter out, Event event) {
        if (event instanceof Event.TookOver next) {
            out.begin("took-over")
                    .put("at", next.time())
                    .put("host", next.host())
                    .put("batch", next.batchJob());
            next.read().forEach((master, bytes) -> out.put("read", master + " " + bytes));
        } else if (event instanceof Event.Bookmarked read) {
            out.begin("bookmarked").put("submission", read.submission()).put("bytes", read.bytes());
            out.put("lines", read.lines()).put("sum", read.checksum());
        } else if (event instanceof Event.Discarded discarded) {
            out.begin("discarded").put("job", discarded.serial());
        } else {
            throw new AssertionError("no record for " + event);
        }
    }

    private static Map<Integer, Long> lengths(Fields in) {
        Map<Integer, Long> lengths = new TreeMap<>();
        for (String read : in.texts("read")) {
            int blank = read.indexOf(' ');
            lengths.put(
                    Integer.valueOf(read.substring(0, Math.max(0, blank))), Long.valueOf(read.substring(blank + 1)));
        }
        return lengths;
    }

    private static Ranges serials(Fields in) {
        return Ranges.parse(in.text("jobs"));
    }

    private static int serial(Fields in) {
        return ValueCodec.serial(in, "job");
    }

    private static List<Event.Wait> waits(Fields in) {
        List<Event.Wait> waits = new ArrayList<>();
        for (String wait : in.texts("wait")) {
            String[] parts = wait.split(" ", 3);
            if (parts.length < 3) {
                throw new IllegalArgumentException("malformed wait");
            }
            waits.add(new Event.Wait(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]), parts[2]));
        }
        return List.copyOf(waits);
    }
}
