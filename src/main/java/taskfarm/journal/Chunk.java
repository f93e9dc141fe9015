package taskfarm.journal;

import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;

/**
 * The heading of a piece of an attempt's output in a pack; docs/journal.md has the format. The pieces of one attempt
 * are chained from the last to the first, so the journal needs only one offset however much the attempt wrote.
 *
 * @param offset where this heading starts. A pack that a job has printed can thus never pass for part of this one
 * @param size of the bytes that follow the heading's line
 * @param previous the offset of the attempt's chunk before this one; 0 for none
 */
public record Chunk(long offset, long attemptId, int serial, boolean isStderr, int size, long checksum, long previous) {
    /** A pack's first line. */
    public static final String FORMAT = "scheduler-pack 1\n";

    private static final int MAX_SIZE = 4 << 20;
    static final int MAX_HEADING = 256;

    public static long checksumOf(byte[] output) {
        CRC32 sum = new CRC32();
        sum.update(output);
        return sum.getValue();
    }

    /** The name of a pack, which the agent with this number writes on this host. */
    public static String packName(CommandTemplate template, int pack, String host) {
        return template.logFolder() + "/" + template.packSeries() + "-" + pack + packSuffix(host);
    }

    static String packSuffix(String host) {
        return "-" + host.replace('/', '_') + ".pack";
    }

    public void write(RecordWriter out) {
        out.begin("chunk")
                .put("at", offset)
                .put("id", attemptId)
                .put("job", serial)
                .put("stderr", isStderr);
        out.put("size", size).put("sum", checksum).put("after", previous).end();
    }

    static @Nullable Chunk read(Fields in) {
        return in.type().equals("chunk")
                ? new Chunk(
                        in.amount("at"),
                        in.number("id"),
                        in.count("job"),
                        in.has("stderr"),
                        in.count("size", MAX_SIZE),
                        in.amount("sum"),
                        in.amount("after"))
                : null;
    }
}
