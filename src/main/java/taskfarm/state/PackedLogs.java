package taskfarm.state;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.PackedLog;

/** Where the output of each job's latest attempt lies, in a run that packs its logs. It stays empty in any other. */
public final class PackedLogs {
    /** By serial; 0 until the attempt has ended with a place. They are not objects because there may be ten million. */
    private int[] packs = {};

    private long[] lastChunks = {};
    private final Map<Integer, List<Part>> continued = new HashMap<>();

    /** The output of one attempt. Its place is null while it runs, and where its end was lost. */
    public record Part(
            long attemptId, String host, @Nullable PackedLog place) {}

    /** The job's log: that of its latest attempt, after those of the attempts whose checkpoints it has taken up. */
    public List<Part> of(JobRecord job) {
        int serial = job.job().serial();
        List<Part> parts = new ArrayList<>(continued.getOrDefault(serial, List.of()));
        parts.add(new Part(
                job.lastAttemptId(),
                job.host(),
                hasPlace(serial) ? new PackedLog(packs[serial], lastChunks[serial]) : null));
        return parts;
    }

    /** Whether the place of the job's latest attempt is known. */
    public boolean hasPlace(int serial) {
        return serial < packs.length && packs[serial] != 0;
    }

    /** Called before the record knows of the attempt. */
    void start(JobRecord job, Attempt attempt) {
        int serial = attempt.serial();
        if (attempt.continues() && job.attempts() > 0) {
            continued.put(serial, of(job));
        } else if (!continued.isEmpty()) {
            continued.remove(serial);
        }
        if (hasPlace(serial)) {
            packs[serial] = 0;
        }
    }

    void end(int serial, PackedLog place) {
        if (serial >= packs.length) {
            packs = Arrays.copyOf(packs, serial + serial / 2 + 1);
            lastChunks = Arrays.copyOf(lastChunks, packs.length);
        }
        packs[serial] = place.pack();
        lastChunks[serial] = place.lastChunk();
    }

    void walk(Image image) {
        int size = image.of(packs.length);
        packs = image.loads() ? new int[size] : packs;
        Arrays.setAll(packs, serial -> image.of(packs[serial]));
        lastChunks = image.of(lastChunks);
        for (long serial : image.numbers(continued.keySet())) {
            image.ofEach(
                    continued.computeIfAbsent((int) serial, none -> new ArrayList<>()),
                    part -> walk(image, part == null ? new Part(0, "", null) : part));
        }
    }

    private static Part walk(Image image, Part part) {
        PackedLog place = Objects.requireNonNullElse(part.place(), new PackedLog(0, 0));
        return new Part(
                image.of(part.attemptId()),
                image.of(part.host()),
                image.of(place.pack() == 0)
                        ? null
                        : new PackedLog(image.of(place.pack()), image.of(place.lastChunk())));
    }
}
