package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a claim file says. The record keeps its length when it is renewed, so it is rewritten in place. */
record Holder(
        String host, ProcessIdentity process, String batchJob, Duration lease, Instant renewed, boolean released) {

    Holder at(Instant now, boolean nowReleased) {
        return new Holder(host, process, batchJob, lease, now, nowReleased);
    }

    String describe() {
        return "process " + process.pid() + " on " + host + (batchJob.isEmpty() ? "" : " (batch job " + batchJob + ")");
    }

    byte[] toBytes() {
        RecordWriter out = new RecordWriter();
        out.begin("claim")
                .put("host", host)
                .put("pid", process.pid())
                .put("space", process.pidSpace())
                .put("started", process.started())
                .put("batch", batchJob)
                .put("lease", lease)
                .put("renewed", renewed)
                .putKnown("released", released ? 1 : 0)
                .end();
        return out.take();
    }

    /** Null where the file is missing, damaged, or just being written. */
    static @Nullable Holder read(Path claim) throws IOException {
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(claim);
        } catch (NoSuchFileException missing) {
            return null;
        }
        List<Holder> found = new ArrayList<>();
        new RecordScanner(in -> found.add(of(in))).feed(bytes, 0, bytes.length);
        return found.isEmpty() ? null : found.get(0);
    }

    private static Holder of(Fields in) {
        return new Holder(
                in.text("host"),
                new ProcessIdentity(in.text("space"), in.number("pid"), in.text("started")),
                in.text("batch"),
                Objects.requireNonNullElse(in.duration("lease"), Duration.ZERO),
                in.instant("renewed"),
                in.number("released") != 0);
    }
}
