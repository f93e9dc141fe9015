package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.journal.EventCodec;
import taskfarm.journal.RecordWriter;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.os.Raw;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** However a journal is damaged, no job has succeeded in it that hasn't in the whole one. */
class DamagedJournalTest {
    private static final int JOBS = 60;

    @TempDir
    Path path;

    /** {@code -Dseeds=500} runs more. */
    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noDamageLetsAWithdrawnSuccessStand(long seed) throws IOException {
        Random random = new Random(seed * 0x9E3779B97F4A7C15L);
        byte[] whole = bytes(stoppedByBatchSystem(random));
        Set<Integer> succeeded = successes(whole);
        int withdrawals = Raw.of(whole).indexOf(" revoked\t");
        assertThat(withdrawals).isPositive();
        for (int round = 0; round < 150; round++) {
            byte[] damaged = whole.clone();
            for (int faults = 1 + random.nextInt(3); faults > 0; faults--) {
                int from = random.nextInt(4) == 0 ? 20 : withdrawals - 300;
                damage(damaged, from + random.nextInt(whole.length - 1 - from), random);
            }
            // Without a last newline, no reader can tell overwritten records from one that was cut off in mid-write.
            damaged[whole.length - 1] = damaged[whole.length - 1] == 0 ? 0 : (byte) '\n';
            assertThat(successes(damaged)).as("round %d", round).isSubsetOf(succeeded);
        }
    }

    @Test
    void oneChangedByteCostsNoSuccessButThatOfItsOwnRecord() throws IOException {
        byte[] whole = bytes(stoppedByBatchSystem(new Random(1)));
        Set<Integer> succeeded = successes(whole);
        int withdrawals = Raw.of(whole).indexOf(" revoked\t");
        for (int at = withdrawals - 300; at < Math.min(whole.length, withdrawals + 300); at++) {
            for (int value : new int[] {0, '\n', whole[at] ^ 1, 0xff}) {
                byte[] damaged = whole.clone();
                damaged[at] = (byte) value;
                assertThat(successes(damaged))
                        .as("%d at %d", value, at)
                        .isSubsetOf(succeeded)
                        .hasSizeGreaterThanOrEqualTo(succeeded.size() - 1);
            }
        }
    }

    @Test
    void aTornWithdrawalCostsTheLatestSuccessesAndAnyOtherTornRecordNone() throws IOException {
        byte[] whole = bytes(stoppedByBatchSystem(new Random(1)));
        int start = Raw.of(whole).indexOf(" revoked\t") - 8;
        assertThat(successes(Arrays.copyOf(whole, start + 14))).isNotEmpty().isSubsetOf(successes(whole));
        int before = Raw.of(whole).lastIndexOf('\n', start - 2) + 1;
        assertThat(successes(Arrays.copyOf(whole, start - 5))).isEqualTo(successes(Arrays.copyOf(whole, before)));
    }

    @Test
    void aRunThatNoBatchSystemCanReachLosesOnlyWhatAZeroedBlockTouches() throws IOException {
        List<Event> events = completed("scheduler jobs.txt /bin/sh --resume");
        byte[] damaged = bytes(events);
        int from = bytes(events.subList(0, events.size() - 10)).length;
        Arrays.fill(damaged, from, bytes(events.subList(0, events.size() - 6)).length, (byte) 0);
        assertThat(successes(damaged)).hasSize(JOBS - 2);
    }

    @Test
    void aMapsWithdrawalReachesBackToAnEarlierMaster() throws IOException {
        List<Event> first = completed("cd /a && scheduler map sweep ./model n=1..60");
        Event.Began began = began(Given.EPOCH.plusSeconds(86_400), "cd /a && scheduler map sweep ./model n=1..60");
        byte[] second = bytes(List.of(began, began, new Event.Revoked(1, 1, "its directory was made anew")));
        int start = Raw.of(second).indexOf(" revoked\t") - 8;
        for (int at = start; at < second.length; at++) {
            byte[] changed = second.clone();
            changed[at] ^= 4;
            assertThat(successes(bytes(first), changed)).hasSize(JOBS - 1).doesNotContain(1);
        }
        byte[] zeroed = new byte[second.length];
        assertThat(successes(bytes(first), zeroed)).isEmpty();
        assertThat(successes(bytes(completed("scheduler jobs.txt /bin/sh --resume")), zeroed))
                .as("a run that is no map")
                .hasSize(JOBS);
    }

    private static void damage(byte[] bytes, int at, Random random) {
        int end = Math.min(bytes.length, at + 1 + random.nextInt(random.nextBoolean() ? 40 : 4096));
        int newline = Raw.of(bytes).indexOf('\n', at);
        switch (random.nextInt(5)) {
            case 0 -> bytes[at] = (byte) random.nextInt(256);
            case 1 -> bytes[Math.max(at, newline)] = (byte) random.nextInt(256);
            case 2 -> Arrays.fill(bytes, at, end, (byte) 0);
            case 3 -> Arrays.fill(bytes, at, end, (byte) 'x');
            default -> {
                for (int i = at; i < end; i++) {
                    bytes[i] = (byte) random.nextInt(256);
                }
            }
        }
    }

    /** What the planner records where the jobs get a batch system's TERM first, and exit 0. */
    private static List<Event> stoppedByBatchSystem(Random random) {
        List<Event> events = new ArrayList<>();
        Simulation farm = new Simulation(attempt -> Given.success(1 + random.nextInt(3000) / 1000.0));
        farm.observer = events::add;
        farm.begin(Given.policy(""), Given.jobs(JOBS, serial -> ""), List.of(Given.DEFAULT), "4711");
        farm.join(Given.host("n1", ""), 4);
        farm.in(
                Duration.ofMillis(10_000 + random.nextInt(4000)),
                () -> farm.terminate(Given.success(0.001), Duration.ofMillis(random.nextInt(1900))));
        farm.run();
        return events;
    }

    /** A run on the master's own host, outside any allocation, in which every job succeeds. */
    private static List<Event> completed(String resumeCommand) {
        List<Event> events = new ArrayList<>();
        Simulation farm = new Simulation(attempt -> Given.success(0.01));
        farm.observer = events::add;
        farm.begin("", Given.jobs(JOBS, serial -> ""))
                .join(Given.host("n1", ""), 1)
                .run();
        events.set(0, began(Given.EPOCH, resumeCommand));
        return events;
    }

    private static Event.Began began(Instant time, String resumeCommand) {
        Event.Began given = Given.began(time, List.of(Given.DEFAULT), "");
        return new Event.Began(time, given.template(), "n1", "", resumeCommand);
    }

    private static byte[] bytes(List<Event> events) {
        RecordWriter out = new RecordWriter();
        events.forEach(event -> EventCodec.write(out, event));
        return Raw.bytes("scheduler-journal 1\n" + Raw.of(out.take()));
    }

    private Set<Integer> successes(byte[]... segments) throws IOException {
        RunFolder folder = new RunFolder(path.toString());
        for (int master = 1; master <= segments.length; master++) {
            Files.write(folder.segment(1, master), segments[master - 1]);
        }
        RunState state = new RunState();
        Replay replay = new Replay(folder, 1, state::apply, warning -> {});
        replay.read();
        replay.finish();
        Set<Integer> serials = new TreeSet<>();
        for (JobRecord record : state.inFileOrder()) {
            if (record.state() == State.SUCCEEDED) {
                serials.add(record.job().serial());
            }
        }
        return serials;
    }
}
