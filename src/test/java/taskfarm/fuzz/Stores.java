package taskfarm.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.PackedLog;
import taskfarm.joblist.Snapshots;
import taskfarm.journal.Chunk;
import taskfarm.journal.Log;
import taskfarm.journal.Packs;
import taskfarm.journal.RecordWriter;
import taskfarm.os.Raw;

/** Packs and snapshots. Damage may cost their content, but must never change it. */
final class Stores {
    private Stores() {}

    /** The input is taken for a pack whose headings lack their checksums, and then for what a job prints. */
    static void pack(byte[] input, Path scratch) throws IOException {
        StringBuilder pack = new StringBuilder(Chunk.FORMAT);
        int lastHeading = 0;
        for (String line : Raw.of(input).split("\n", -1)) {
            boolean isHeading = line.startsWith("chunk\t");
            lastHeading = isHeading ? pack.length() : lastHeading;
            pack.append(isHeading ? Raw.of(Records.withChecksums(Raw.bytes(line))) : line + "\n");
        }
        byte[] output = Raw.bytes(pack.toString());
        logOf(output, new PackedLog(1, lastHeading), scratch);
        logOf(output, null, scratch);

        ByteArrayOutputStream sound = new ByteArrayOutputStream();
        sound.writeBytes(Raw.bytes(Chunk.FORMAT));
        long first = addChunk(sound, Arrays.copyOf(output, output.length / 2), 0);
        long last = addChunk(sound, Arrays.copyOfRange(output, output.length / 2, output.length), first);
        PackedLog place = new PackedLog(1, last);
        assertThat(logOf(sound.toByteArray(), place, scratch)).isEqualTo(output);
        assertThat(logOf(sound.toByteArray(), null, scratch)).isEqualTo(output);
        byte[] despiteDamage = logOf(damaged(sound.toByteArray(), input), place, scratch);
        if (despiteDamage != null) {
            assertThat(despiteDamage).isEqualTo(output);
        }
    }

    /** The input is a journal, as a snapshot's checksum lets through only bytes that the same build has written. */
    static void snapshot(byte[] input, Path scratch) {
        byte[] journal = Records.withChecksums(input);
        List<Event> events = Records.events(journal, journal.length);
        Snapshots.assertGoesOnAlike(events, input.length % (events.size() + 1));
    }

    /** Cuts the bytes short or changes one, as the input's hash says. */
    private static byte[] damaged(byte[] bytes, byte[] input) {
        long hash = Chunk.checksumOf(input);
        int at = (int) ((hash >> 10) % bytes.length);
        bytes[at] ^= (byte) (1 + (hash >> 2) % 255);
        return hash % 4 == 0 ? Arrays.copyOf(bytes, at) : bytes;
    }

    private static long addChunk(ByteArrayOutputStream pack, byte[] output, long previous) {
        long offset = pack.size();
        RecordWriter heading = new RecordWriter();
        new Chunk(offset, 1, 1, false, output.length, Chunk.checksumOf(output), previous).write(heading);
        pack.writeBytes(heading.take());
        pack.writeBytes(output);
        pack.write('\n');
        return offset;
    }

    /** Null where it is reported as damaged. Without a place, the pack is searched. */
    private static byte[] logOf(byte[] pack, PackedLog place, Path scratch) throws IOException {
        CommandTemplate template = Commands.template(Raw.of(scratch));
        Files.write(Raw.path(Chunk.packName(template, 1, "h")), pack);
        Packs packs = new Packs(chunk -> true);
        Log log = packs.log(1, List.of(new Packs.Part(template, "h", 1, place)), false);
        try (InputStream in = log.stream()) {
            byte[] bytes = in.readAllBytes();
            assertThat((long) bytes.length).isEqualTo(log.open().size());
            return bytes;
        } catch (IOException damage) {
            assertThat(damage).hasMessageContaining("the pack is damaged");
            return null;
        } finally {
            // Packs keeps its files open for the life of a command, which a fuzzer's would outlast.
            Hidden.call(Hidden.call(packs, "file", Chunk.packName(template, 1, "h")), "close");
        }
    }
}
