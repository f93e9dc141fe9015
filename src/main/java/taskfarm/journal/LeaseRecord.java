package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.BatchJob;
import taskfarm.os.ProcessIdentity;

/**
 * What a master's claim file says. The record keeps its length when it is renewed, so it is rewritten in place, and a
 * reader whose file system has cached the file's size still gets all of it.
 *
 * @param term how long the master may be silent before another takes over: its host timeout
 * @param journalBytes how much of its segment the master has synced
 * @param answersRequests false for a master of release 0.1.0, which knows only requests that are empty files
 * @param submission the number of the one that has started the master, under {@code --allocations}; else 0
 * @param handedOver whether the master has ended, and left its running jobs to another of that submission
 */
public record LeaseRecord(
        String host,
        ProcessIdentity process,
        BatchJob batchJob,
        Duration term,
        Instant renewed,
        boolean released,
        long journalBytes,
        boolean answersRequests,
        int submission,
        boolean handedOver) {
    private static final int DIGITS_OF_A_LENGTH = 18;

    /** The record of this process. */
    public static LeaseRecord ofThisProcess(String host, BatchJob batchJob, Duration term, int submission)
            throws IOException {
        return new LeaseRecord(
                host, ProcessIdentity.current(), batchJob, term, Instant.now(), false, 0, true, submission, false);
    }

    /** Returns null where the file is missing, damaged, or just being written. */
    public static @Nullable LeaseRecord read(Path claim) throws IOException {
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(claim);
        } catch (NoSuchFileException missing) {
            return null;
        }
        return RecordScanner.first(bytes, LeaseRecord::of).orElse(null);
    }

    public String describe() {
        return "process " + process.pid() + " on " + host
                + (batchJob.id().isEmpty() ? "" : " (batch job " + batchJob.id() + ")");
    }

    LeaseRecord renewedNow(boolean nowReleased, boolean nowHandedOver, long bytes) {
        return new LeaseRecord(
                host,
                process,
                batchJob,
                term,
                Instant.now(),
                nowReleased,
                bytes,
                answersRequests,
                submission,
                nowHandedOver);
    }

    byte[] toBytes() {
        String length = Long.toString(journalBytes);
        RecordWriter out = new RecordWriter();
        out.begin("claim")
                .put("host", host)
                .put("pid", process.pid())
                .put("space", process.pidSpace())
                .put("started", process.started())
                .put("batch", batchJob.id())
                .put("system", batchJob.system())
                .put("ask", batchJob.backendId())
                .put("starts", batchJob.starts())
                .put("lease", term)
                .put("renewed", renewed)
                .putKnown("released", released ? 1 : 0)
                .put("journal", "0".repeat(DIGITS_OF_A_LENGTH - length.length()) + length)
                .put("answers", answersRequests)
                .put("submission", submission)
                .putKnown("handed", submission == 0 ? null : Integer.valueOf(handedOver ? 1 : 0))
                .end();
        return out.take();
    }

    private static LeaseRecord of(Fields in) {
        return new LeaseRecord(
                in.text("host"),
                new ProcessIdentity(in.text("space"), in.number("pid"), in.text("started")),
                new BatchJob(in.text("system"), in.text("batch"), in.text("ask"), in.count("starts")),
                Objects.requireNonNullElse(in.duration("lease"), Duration.ZERO),
                in.instant("renewed"),
                in.number("released") != 0,
                in.number("journal"),
                in.has("answers"),
                in.count("submission"),
                in.number("handed") != 0);
    }
}
