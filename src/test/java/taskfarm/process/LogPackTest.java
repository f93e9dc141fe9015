package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Invocation;
import taskfarm.job.Needs;
import taskfarm.job.PackedLog;
import taskfarm.journal.Log;
import taskfarm.journal.Packs;
import taskfarm.os.Raw;
import taskfarm.schedule.Given;

class LogPackTest {
    private static final int JOBS = 40;

    @TempDir
    Path folder;

    /** Whatever is damaged, a log is read as it was written or not at all, and those elsewhere in the pack are read. */
    @Test
    void damageNeverChangesALog() throws IOException {
        Random random = new Random(1);
        CommandTemplate template = template();
        LogPack pack = new LogPack(template, 1, "n1");
        long[] last = new long[JOBS + 1];
        String[] written = new String[JOBS + 1];
        Arrays.fill(written, "");
        for (int i = 0; i < 3 * JOBS; i++) {
            int serial = 1 + i % JOBS;
            byte[] output = new byte[1 + random.nextInt(300)];
            random.nextBytes(output);
            Launch launch = new Launch(
                    new Invocation(template, Given.job(serial, Needs.NONE), "", 0),
                    List.of(),
                    serial,
                    1,
                    Launch.EarlierLog.KEEP,
                    null,
                    0,
                    List.of(),
                    List.of(),
                    pack,
                    null);
            LogPack.Added added = pack.add(launch, last[serial], output, new byte[random.nextInt(2)]);
            assertThat(pack.store(added.batch())).isZero();
            last[serial] = added.lastChunk();
            written[serial] += Raw.of(output);
        }
        Path file = folder.resolve("1-1-n1.pack");
        byte[] whole = Files.readAllBytes(file);

        for (int round = 0; round < 100; round++) {
            byte[] damaged = whole.clone();
            int at = random.nextInt(whole.length - 60);
            Arrays.fill(damaged, at, at + random.nextInt(60), (byte) (random.nextBoolean() ? 0 : random.nextInt()));
            Files.write(file, damaged);
            Packs packs = new Packs(chunk -> true);
            int whollyRead = 0;
            int whollyFound = 0;
            for (int serial = 1; serial <= JOBS; serial++) {
                String read =
                        read(packs, serial, new Packs.Part(template, "n1", serial, new PackedLog(1, last[serial])));
                String found = read(packs, serial, new Packs.Part(template, "n1", serial, null));
                assertThat(read).isIn(written[serial], null);
                assertThat(written[serial]).startsWith(found == null ? "" : found);
                whollyRead += read == null ? 0 : 1;
                whollyFound += written[serial].equals(found) ? 1 : 0;
            }
            assertThat(Math.min(whollyRead, whollyFound)).isGreaterThanOrEqualTo(JOBS - 3);
        }
    }

    private CommandTemplate template() {
        return new CommandTemplate(
                "/",
                "/",
                List.of(Given.DEFAULT),
                List.of(),
                CommandTemplate.Mode.DIRECT,
                false,
                true,
                CommandTemplate.Stderr.FILE,
                folder.toString(),
                0,
                false,
                false,
                1);
    }

    private static String read(Packs packs, int serial, Packs.Part part) {
        ByteBuffer bytes = ByteBuffer.allocate(1000);
        try (Log.Reader log = packs.log(serial, List.of(part), false).open()) {
            for (int read = 0; read >= 0; ) {
                read = log.read(bytes, bytes.position());
            }
            return Raw.of(Arrays.copyOf(bytes.array(), bytes.position()));
        } catch (IOException damaged) {
            return null;
        }
    }
}
