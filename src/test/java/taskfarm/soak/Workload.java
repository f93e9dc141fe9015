package taskfarm.soak;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import taskfarm.e2e.Farm;

/**
 * The job file, which grows round by round, and the record that its jobs keep. It starts no command of the farm: run it
 * as {@code jobs.txt ./job --pack-logs}.
 */
final class Workload {
    private static final int JOBS_PER_PIPELINE = 50;
    private static final int JOBS_PER_MPI_JOB = 1000;

    private final Farm farm;
    private final int ranks;
    private final List<Spec> specs = new ArrayList<>();
    private final StringBuilder unwritten = new StringBuilder();
    private final BitSet plain = new BitSet();
    private final List<Trace> record = new ArrayList<>();
    private final Map<Integer, Trace> lastBeat = new HashMap<>();
    private long position;
    private int highestEnded;

    /**
     * What a line is meant to say, so that the audit needn't ask the farm.
     *
     * @param ranks 0 unless it is an MPI job
     * @param after the jobs that it waits for by their names
     * @param inputs the jobs whose files it reads
     */
    record Spec(int ranks, List<Integer> after, List<Integer> inputs) {
        static final Spec PLAIN = new Spec(0, List.of(), List.of());

        List<Integer> prerequisites() {
            List<Integer> all = new ArrayList<>(after);
            all.addAll(inputs);
            return all;
        }
    }

    /** @param ranks of each MPI job */
    Workload(Farm farm, int ranks) throws IOException {
        this.farm = farm;
        this.ranks = ranks;
        farm.write("job", Trace.JOB).toFile().setExecutable(true);
        farm.write("jobs.txt", "");
        farm.write("record", "");
        Files.createDirectory(farm.path("gates"));
        Files.createDirectory(farm.path("out"));
    }

    int jobs() {
        return specs.size();
    }

    /** In the order of the lines. */
    List<Spec> specs() {
        return specs;
    }

    /** Mostly plain jobs, with pipelines and at least one MPI job among them. */
    void addShort(int count) throws IOException {
        int first = jobs();
        for (int done; (done = jobs() - first) < count; ) {
            if (done % JOBS_PER_MPI_JOB == 0) {
                add(new Spec(ranks, List.of(), List.of()), "ranks=" + ranks);
            } else if (done % JOBS_PER_PIPELINE == 1 && done + 5 < count) {
                pipeline();
            } else {
                plain.set(add(Spec.PLAIN, ""));
            }
        }
        write();
    }

    /** Adds five jobs, and returns the first, on which the others depend. */
    int addPipeline() throws IOException {
        int head = pipeline();
        write();
        return head;
    }

    /**
     * These go on until their round is released, and the first is an MPI job. Each has a short job that waits for it,
     * whose number is higher by {@code count}.
     */
    void addLong(int count, int round) throws IOException {
        int first = jobs() + 1;
        add(new Spec(ranks, List.of(), List.of()), "ranks=" + ranks + " name=long-" + first + " -- " + round);
        for (int job = first + 1; job < first + count; job++) {
            add(Spec.PLAIN, "name=long-" + job + " -- " + round);
        }
        for (int job = first; job < first + count; job++) {
            add(new Spec(0, List.of(job), List.of()), "after=long-" + job);
        }
        write();
    }

    /** The long job will outlast the release of its round, until it is {@link #letGo}. */
    void keep(int job) {
        farm.write("gates/keep-" + job, "");
    }

    void release(int round) {
        farm.write("gates/round-" + round, "");
    }

    void letGo(int job) throws IOException {
        Files.delete(farm.path("gates/keep-" + job));
    }

    /** Tells the audit of a request. Each kind says whether that is due before or after the command. */
    void note(Trace.Kind request, int job) throws IOException {
        Files.writeString(farm.path("record"), Trace.request(request, job).line(), APPEND);
    }

    /** The latest sign of life of some long job, where that passes the test; otherwise null. */
    Trace longJob(Predicate<Trace> wanted) throws IOException {
        record();
        return lastBeat.values().stream().filter(wanted).findFirst().orElse(null);
    }

    boolean wasStartedAgain(Trace beat) throws IOException {
        record();
        return !lastBeat.get(beat.job()).token().equals(beat.token());
    }

    /** Of the plain jobs, as only they start in the order of their lines. */
    int highestEnded() throws IOException {
        record();
        return highestEnded;
    }

    List<Trace> record() throws IOException {
        try (InputStream in = Files.newInputStream(farm.path("record"))) {
            in.skipNBytes(position);
            String text = new String(in.readAllBytes(), US_ASCII);
            String whole = text.substring(0, text.lastIndexOf('\n') + 1);
            position += whole.length();
            whole.lines().map(Trace::parse).forEach(this::take);
        }
        return record;
    }

    private void take(Trace trace) {
        record.add(trace);
        if (trace.kind() == Trace.Kind.BEAT) {
            lastBeat.put(trace.job(), trace);
        } else if (trace.kind() == Trace.Kind.END && plain.get(trace.job())) {
            highestEnded = Math.max(highestEnded, trace.job());
        }
    }

    /** Two jobs read the first one's file, a fourth reads both of theirs by a glob, and a fifth waits for their name. */
    private int pipeline() {
        int head = jobs() + 1;
        String file = "out/" + head;
        add(Spec.PLAIN, "expect=%1$s -- 0 %1$s".formatted(file));
        String middle = "name=middle-%1$d input=%2$s expect=%2$s.%3$s -- 0 %2$s.%3$s";
        Spec readsHead = new Spec(0, List.of(), List.of(head));
        List<Integer> middles = List.of(
                add(readsHead, middle.formatted(head, file, "a")), add(readsHead, middle.formatted(head, file, "b")));
        add(new Spec(0, List.of(), middles), "input=" + file + ".*");
        add(new Spec(0, middles, List.of()), "after=middle-" + head);
        return head;
    }

    private int add(Spec spec, String rest) {
        specs.add(spec);
        unwritten.append((". " + jobs() + " " + rest).strip()).append('\n');
        return jobs();
    }

    private void write() throws IOException {
        Files.writeString(farm.path("jobs.txt"), unwritten, APPEND);
        unwritten.setLength(0);
    }
}
