package taskfarm.soak;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import taskfarm.e2e.Farm;

/** The job file, which grows round by round, and the record that its jobs keep. */
final class Workload {
    private final Farm farm;
    private final List<Trace> record = new ArrayList<>();
    private final Map<String, Trace> lastBeat = new HashMap<>();
    private final Map<Integer, Integer> highestAttempt = new HashMap<>();
    private long position;
    private int jobs;
    private int highestEnded;

    Workload(Farm farm) throws IOException {
        this.farm = farm;
        farm.write("job", Trace.JOB).toFile().setExecutable(true);
        farm.write("jobs.txt", "");
        farm.write("record", "");
        Files.createDirectory(farm.path("gates"));
    }

    int jobs() {
        return jobs;
    }

    void addShort(int count) throws IOException {
        add(count, "");
    }

    /** These go on until their round is released. */
    void addLong(int count, int round) throws IOException {
        add(count, " -- " + round);
    }

    /** Ends the round's long jobs but one, which goes on until it is {@link #letGo}. */
    void release(int round, Trace kept) {
        farm.write("gates/keep-" + kept.job(), "");
        farm.write("gates/round-" + round, "");
    }

    void letGo(Trace kept) throws IOException {
        Files.delete(farm.path("gates/keep-" + kept.job()));
    }

    /** The latest sign of life of a long job there, where its number is above {@code after}; otherwise null. */
    Trace longJobOn(String host, int after) throws IOException {
        record();
        Trace beat = lastBeat.get(host);
        return beat != null && beat.job() > after ? beat : null;
    }

    boolean wasStartedAgain(Trace attempt) throws IOException {
        record();
        return highestAttempt.get(attempt.job()) > attempt.attempt();
    }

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
            whole.lines().map(Trace::parse).forEach(this::note);
        }
        return record;
    }

    private void note(Trace trace) {
        record.add(trace);
        if (trace.kind() == Trace.Kind.BEAT) {
            lastBeat.put(trace.host(), trace);
            highestAttempt.merge(trace.job(), trace.attempt(), Math::max);
        } else if (trace.kind() == Trace.Kind.END) {
            highestEnded = Math.max(highestEnded, trace.job());
        }
    }

    private void add(int count, String arguments) throws IOException {
        StringBuilder lines = new StringBuilder();
        for (int i = 0; i < count; i++) {
            lines.append(". ").append(++jobs).append(arguments).append('\n');
        }
        Files.writeString(farm.path("jobs.txt"), lines, APPEND);
    }
}
