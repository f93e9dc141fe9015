package taskfarm.journal;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.job.PackedLog;
import taskfarm.os.Raw;

/**
 * Writes and reads the values that journal records and messages are made of. Values that appear in the same record must
 * not share a key.
 */
public final class ValueCodec {
    /**
     * Ten times the limit of a list, as serials are never reused. It bounds what a record can make a reader allocate.
     */
    static final int MAX_SERIAL = 100_000_000;

    private static final int MAX_LOG_SUFFIXES = 255;

    private ValueCodec() {}

    public static void put(RecordWriter out, Job job) {
        out.put("serial", job.serial())
                .put("line", job.line())
                .put("dir", job.directory())
                .put("file", job.file())
                .putAll("arg", job.arguments())
                .put("place", job.place().equals(job.directory()) ? "" : job.place())
                .put("cmd", job.command())
                .put("suffixes", job.logSuffixes());
        put(out, job.needs());
    }

    public static Job job(Fields in) {
        String directory = in.text("dir");
        return new Job(
                serial(in, "serial"),
                in.count("line"),
                directory,
                in.text("file"),
                in.texts("arg"),
                needs(in),
                in.has("place") ? in.text("place") : directory,
                in.text("cmd"),
                in.count("suffixes", MAX_LOG_SUFFIXES));
    }

    public static void put(RecordWriter out, Attempt attempt) {
        out.put("id", attempt.id())
                .put("job", attempt.serial())
                .put("try", attempt.number())
                .put("worker", attempt.worker())
                .put("on", attempt.host())
                .put("build", attempt.build().equals(Build.DEFAULT) ? "" : attempt.build())
                .put("threads", attempt.cores())
                .put("limit", attempt.memory())
                .putAll("gpu", attempt.gpus())
                .putAll("pin", attempt.cpus())
                .put("continues", attempt.continues())
                .put("start", attempt.start());
        for (int i = 0; i < attempt.parts().size(); i++) {
            Attempt.Part part = attempt.parts().get(i);
            out.put(
                    "part",
                    part.host() + " " + part.worker() + " " + part.ranks() + " " + String.join(",", texts(part.cpus()))
                            + " " + String.join(",", part.gpus()));
        }
    }

    public static Attempt attempt(Fields in) {
        return new Attempt(
                in.number("id"),
                serial(in, "job"),
                Math.max(1, in.count("try")),
                in.count("worker"),
                in.text("on"),
                in.has("build") ? in.text("build") : Build.DEFAULT,
                in.count("threads"),
                in.amount("limit"),
                in.texts("gpu"),
                integers(in.texts("pin")),
                in.has("continues"),
                in.instant("start"),
                in.has("part") ? parts(in.texts("part")) : List.of());
    }

    public static void put(RecordWriter out, Outcome outcome) {
        out.put("cause", outcome.cause().name())
                .putKnown("exit", outcome.exit())
                .putKnown("signal", outcome.signal())
                .put("wall", outcome.wall())
                .put("used", outcome.cpu())
                .putKnown("rss", outcome.maxRssKb())
                .put("reason", outcome.reason())
                .put("stderr", outcome.stderrTail())
                .put("stdout", outcome.stdoutTail())
                .put("warning", outcome.warning());
        PackedLog log = outcome.log();
        if (log != null) {
            out.put("pack", log.pack()).put("chunk", log.lastChunk());
        }
        for (int i = 0; i < outcome.saw().size(); i++) {
            out.put("saw", Long.toHexString(outcome.saw().get(i)));
        }
    }

    public static Outcome outcome(Fields in) {
        return new Outcome(
                in.constant("cause", Cause.class),
                in.has("exit") ? Integer.valueOf(in.count("exit", 255)) : null,
                in.has("signal") ? Integer.valueOf(in.count("signal", 127)) : null,
                in.duration("wall"),
                in.duration("used"),
                in.has("rss") ? Long.valueOf(in.amount("rss")) : null,
                in.text("reason"),
                in.text("stderr"),
                in.text("stdout"),
                in.text("warning"),
                in.has("saw") ? digests(in.texts("saw")) : List.of(),
                in.has("pack") ? new PackedLog(in.count("pack"), in.amount("chunk")) : null);
    }

    public static void put(RecordWriter out, Host host) {
        List<String> nodes = new ArrayList<>();
        for (List<Integer> node : host.numaNodes()) {
            nodes.add(String.join(",", texts(node)));
        }
        out.put("name", host.name())
                .put("cpus", host.cpus())
                .putAll("numa", nodes)
                .put("mem", host.memory())
                .put("reserved", host.reservedMemory())
                .putAll("gpu", host.gpus())
                .put("gpuvar", host.gpuVariable())
                .put("arch", host.arch())
                .put("model", host.model())
                .put("flags", String.join(",", new TreeSet<>(host.cpuFlags())))
                .put("mhz", host.mhz())
                .put("end", host.end());
    }

    public static Host host(Fields in) {
        List<List<Integer>> nodes = new ArrayList<>();
        for (String node : in.texts("numa")) {
            nodes.add(integers(commaSeparated(node)));
        }
        return new Host(
                in.text("name"),
                in.count("cpus"),
                List.copyOf(nodes),
                List.of(),
                in.amount("mem"),
                in.amount("reserved"),
                in.texts("gpu"),
                in.text("gpuvar"),
                in.text("arch"),
                in.text("model"),
                Set.copyOf(commaSeparated(in.text("flags"))),
                in.count("mhz"),
                in.has("end") ? in.instant("end") : null);
    }

    public static void put(RecordWriter out, CommandTemplate template) {
        List<String> builds = new ArrayList<>();
        for (Build build : template.builds()) {
            builds.add(nested(build));
        }
        out.put("launch", template.launchDirectory())
                .put("folder", template.jobFolder())
                .putAll("build", builds)
                .putAll("arg", template.arguments())
                .put("mode", template.mode().name())
                .put("stdin", template.fileIsStdin())
                .put("stdout", template.keepsStdout())
                .put("stderr", template.stderr().name())
                .put("logs", template.logFolder())
                .put("seed", template.seedKey())
                .put("strict", template.strict())
                .put("scratch", template.scratch())
                .put("packs", template.packSeries());
    }

    public static CommandTemplate template(Fields in) {
        List<Build> builds = new ArrayList<>();
        RecordScanner nested = new RecordScanner(build -> builds.add(build(build)));
        for (String build : in.texts("build")) {
            nested.feed(Raw.bytes(build), 0, build.length());
        }
        if (builds.isEmpty()) {
            throw new IllegalArgumentException("no build");
        }
        return new CommandTemplate(
                in.text("launch"),
                in.text("folder"),
                List.copyOf(builds),
                in.texts("arg"),
                in.constant("mode", CommandTemplate.Mode.class),
                in.has("stdin"),
                in.has("stdout"),
                in.constant("stderr", CommandTemplate.Stderr.class),
                in.text("logs"),
                in.number("seed"),
                in.has("strict"),
                in.has("scratch"),
                in.count("packs"));
    }

    static int serial(Fields in, String key) {
        int serial = in.count(key, MAX_SERIAL);
        if (serial == 0) {
            throw new IllegalArgumentException("no " + key);
        }
        return serial;
    }

    private static String nested(Build build) {
        RecordWriter out = new RecordWriter()
                .begin("build")
                .put("name", build.name())
                .put("typed", build.executable())
                .put("path", build.path())
                .put("speed", build.speed() == 1 ? "" : Double.toString(build.speed()))
                .put("max", build.max());
        put(out, build.needs());
        out.end();
        return Raw.of(out.take());
    }

    private static Build build(Fields in) {
        double speed = in.has("speed") ? Double.parseDouble(in.text("speed")) : 1;
        return new Build(in.text("name"), in.text("typed"), in.text("path"), needs(in), speed, in.count("max"));
    }

    @SuppressWarnings("ReferenceEquality") // A short cut for the usual job; equal needs are merely written out.
    public static void put(RecordWriter out, Needs needs) {
        if (needs == Needs.NONE) {
            return;
        }
        out.put("needs", true)
                .put("cores", needs.cores())
                .put("mem", needs.memory())
                .put("gpus", needs.gpus())
                .put("time", needs.time())
                .put("timeout", needs.timeout())
                .put("host", needs.host())
                .putAll("cpu", needs.cpuFlags())
                .put("arch", needs.arch())
                .put("mhz", needs.mhz())
                .putAll("expect", needs.expect())
                .put("checkpoint", needs.checkpoint())
                .put("label", needs.name())
                .putAll("after", needs.after())
                .putAll("input", needs.inputs())
                .put("priority", needs.priority())
                .putAll("env", needs.variables())
                .put("ranks", needs.ranks())
                .put("share", needs.gpuShare());
    }

    public static Needs needs(Fields in) {
        if (!in.has("needs")) {
            return Needs.NONE;
        }
        return new Needs(
                in.count("cores"),
                in.amount("mem"),
                in.count("gpus"),
                in.duration("time"),
                in.duration("timeout"),
                in.text("host"),
                in.texts("cpu"),
                in.text("arch"),
                in.count("mhz"),
                in.texts("expect"),
                in.count("checkpoint"),
                in.text("label"),
                in.texts("after"),
                in.texts("input"),
                (int) in.number("priority"),
                in.texts("env"),
                in.count("ranks"),
                in.count("share", Needs.WHOLE_GPU));
    }

    private static List<Attempt.Part> parts(List<String> texts) {
        List<Attempt.Part> parts = new ArrayList<>();
        for (String text : texts) {
            String[] fields = text.split(" ", 5);
            if (fields.length < 5 || !fields[1].matches("\\d{1,9}") || !fields[2].matches("\\d{1,7}")) {
                throw new IllegalArgumentException("malformed part");
            }
            parts.add(new Attempt.Part(
                    fields[0],
                    Integer.parseInt(fields[1]),
                    Integer.parseInt(fields[2]),
                    commaSeparated(fields[4]),
                    integers(commaSeparated(fields[3]))));
        }
        return List.copyOf(parts);
    }

    private static List<Long> digests(List<String> texts) {
        List<Long> digests = new ArrayList<>(texts.size());
        for (String text : texts) {
            digests.add(Long.parseUnsignedLong(text, 16));
        }
        return digests;
    }

    private static List<String> commaSeparated(String text) {
        return text.isEmpty() ? List.of() : List.of(text.split(",", -1));
    }

    private static List<String> texts(List<Integer> numbers) {
        List<String> texts = new ArrayList<>();
        for (int number : numbers) {
            texts.add(Integer.toString(number));
        }
        return texts;
    }

    private static List<Integer> integers(List<String> texts) {
        if (texts.isEmpty()) {
            return List.of();
        }
        List<Integer> numbers = new ArrayList<>();
        for (String text : texts) {
            numbers.add(Integer.valueOf(text));
        }
        return List.copyOf(numbers);
    }
}
