package taskfarm.protocol;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Host;
import taskfarm.journal.Fields;
import taskfarm.journal.RecordWriter;
import taskfarm.journal.ValueCodec;

/** Messages as records in the journal's syntax. */
final class MessageCodec {
    private static final int MAX_WORKERS = 1_000_000;

    private MessageCodec() {}

    static void write(RecordWriter out, Message message) {
        if (message instanceof Message.Assign assign) {
            ValueCodec.put(out.begin("JOB"), assign.job());
            ValueCodec.put(
                    out.putAll("changed", assign.changedFolders()).putAll("mark", assign.marks()), assign.attempt());
        } else if (message instanceof Message.Ready ready) {
            ValueCodec.put(out.begin("READY").put("id", ready.attemptId()), ready.outcome());
            out.put("wanted", ready.wanted()).put("on", ready.wentOn());
        } else if (message instanceof Message.Ahead ahead) {
            ValueCodec.put(out.begin("AHEAD"), ahead.job());
            ValueCodec.put(out.put("behind", ahead.after()).put("running", ahead.running()), ahead.attempt());
        } else {
            writeRare(out, message);
        }
        out.end();
    }

    private static void writeRare(RecordWriter out, Message message) {
        if (message instanceof Message.Recall recall) {
            out.begin("RECALL").put("worker", recall.worker());
        } else if (message instanceof Message.Returned returned) {
            out.begin("RETURNED").put("id", returned.attemptId());
        } else if (message instanceof Message.Running running) {
            out.begin("RUNNING").put("id", running.attemptId());
        } else if (message instanceof Message.BusyThreads busy) {
            out.begin("THREADS")
                    .put("id", busy.attemptId())
                    .put("threads", busy.threads())
                    .put("processes", busy.processes());
        } else if (message instanceof Message.StepWaits waits) {
            out.begin("STEP_WAITS").put("id", waits.attemptId());
        } else if (message instanceof Message.Hello hello) {
            out.begin("HELLO")
                    .put("workers", hello.workers())
                    .put("shares", hello.sharesHost())
                    .put("allocation", hello.allocation());
            ValueCodec.put(out, hello.host());
            putSiblings(out, hello.host());
            put(out, hello.identity());
        } else if (message instanceof Message.Welcome welcome) {
            out.begin("WELCOME").put("grace", welcome.grace()).put("keep", welcome.keepsLogs());
            out.put("timeout", welcome.hostTimeout()).put("end", welcome.end()).put("successor", welcome.successor());
            ValueCodec.put(
                    out.put("setup", welcome.setUp())
                            .put("number", welcome.number())
                            .put("stops", welcome.stopsOnFailure())
                            .put("mark", welcome.mark()),
                    welcome.template());
        } else if (message instanceof Message.SetUp setUp) {
            out.begin("SET_UP").put("failure", setUp.failure());
        } else if (message instanceof Message.NewEnd moved) {
            out.begin("END").put("end", moved.end());
        } else if (message instanceof Message.Stop stop) {
            out.begin("STOP").put("id", stop.attemptId()).put("worker", stop.worker());
            out.put("signal", stop.signal());
        } else if (message instanceof Message.Dismiss dismiss) {
            out.begin("DISMISS").put("signal", dismiss.signal());
        } else if (message instanceof Message.Halted) {
            out.begin("HALTED");
        } else if (message instanceof Message.Beat beat) {
            out.begin("BEAT").put("stamp", beat.stamp());
        } else {
            out.begin(message instanceof Message.Rejected ? "REJECTED" : "BYE");
        }
    }

    /** Null for a kind of message that a later release has added. */
    static @Nullable Message read(Fields in) {
        return switch (in.type()) {
            case "JOB" ->
                new Message.Assign(
                        ValueCodec.job(in), ValueCodec.attempt(in), in.texts("changed"), numbers(in, "mark"));
            case "SET_UP" -> new Message.SetUp(in.text("failure"));
            case "READY" ->
                new Message.Ready(in.number("id"), ValueCodec.outcome(in), in.count("wanted"), in.duration("on"));
            case "AHEAD" ->
                new Message.Ahead(
                        ValueCodec.job(in), ValueCodec.attempt(in), in.number("behind"), in.number("running"));
            case "RECALL" -> new Message.Recall(in.count("worker"));
            case "RETURNED" -> new Message.Returned(in.number("id"));
            case "RUNNING" -> new Message.Running(in.number("id"));
            case "THREADS" -> new Message.BusyThreads(in.number("id"), in.count("threads"), in.count("processes"));
            case "STEP_WAITS" -> new Message.StepWaits(in.number("id"));
            case "HELLO" ->
                new Message.Hello(
                        ValueCodec.host(in).withSiblings(siblings(in)),
                        in.count("workers", MAX_WORKERS),
                        in.has("shares"),
                        in.text("allocation"),
                        identity(in));
            case "WELCOME" ->
                new Message.Welcome(
                        ValueCodec.template(in),
                        duration(in, "grace"),
                        in.has("keep"),
                        duration(in, "timeout"),
                        in.has("end") ? in.instant("end") : null,
                        in.text("successor"),
                        in.text("setup"),
                        in.count("number"),
                        in.has("stops"),
                        in.number("mark"));
            case "END" -> new Message.NewEnd(in.has("end") ? in.instant("end") : null);
            case "STOP" -> new Message.Stop(in.number("id"), in.count("worker"), in.count("signal"));
            case "DISMISS" -> new Message.Dismiss(in.count("signal"));
            case "HALTED" -> new Message.Halted();
            case "BEAT" -> new Message.Beat(in.number("stamp"));
            case "REJECTED" -> new Message.Rejected();
            case "BYE" -> new Message.Bye();
            default -> null;
        };
    }

    /** Only the live master needs the SMT siblings, so they aren't part of the host's record in the journal. */
    private static void putSiblings(RecordWriter out, Host host) {
        List<String> cores = new ArrayList<>();
        for (List<Integer> core : host.siblings()) {
            StringJoiner threads = new StringJoiner(",");
            for (int cpu : core) {
                threads.add(Integer.toString(cpu));
            }
            cores.add(threads.toString());
        }
        out.putAll("core", cores);
    }

    private static List<List<Integer>> siblings(Fields in) {
        List<List<Integer>> cores = new ArrayList<>();
        for (String core : in.texts("core")) {
            List<Integer> threads = new ArrayList<>();
            for (String cpu : core.split(",", -1)) {
                threads.add(Integer.valueOf(cpu));
            }
            cores.add(List.copyOf(threads));
        }
        return List.copyOf(cores);
    }

    private static void put(RecordWriter out, Message.@Nullable Identity agent) {
        if (agent != null) {
            out.put("mark", agent.mark()).put("position", agent.position()).put("rejoins", agent.rejoins());
            out.putAll("running", agent.running());
        }
    }

    private static Message.@Nullable Identity identity(Fields in) {
        return in.has("mark")
                ? new Message.Identity(
                        in.number("mark"), in.count("position"), in.has("rejoins"), numbers(in, "running"))
                : null;
    }

    private static List<Long> numbers(Fields in, String key) {
        return in.has(key) ? in.texts(key).stream().map(Long::valueOf).toList() : List.of();
    }

    private static Duration duration(Fields in, String key) {
        return Objects.requireNonNullElse(in.duration(key), Duration.ZERO);
    }
}
