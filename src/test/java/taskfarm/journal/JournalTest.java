package taskfarm.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.Event;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

class JournalTest {
    private static final List<Event> EVENTS = new Samples("a\tb\n", 5).events();
    private static final Event LATER = new Event.Dropped(77);

    @TempDir
    Path path;

    private final List<String> warnings = new ArrayList<>();

    private RunFolder folder() {
        return new RunFolder(path.toString());
    }

    private byte[] write(int master, List<Event> events) throws IOException {
        Path segment = folder().segment(1, master);
        try (JournalWriter writer = new JournalWriter(segment, () -> {})) {
            events.forEach(writer::append);
            writer.commit();
        }
        return Files.readAllBytes(segment);
    }

    private List<Event> replay() {
        List<Event> events = new ArrayList<>();
        warnings.clear();
        Replay replay = new Replay(folder(), 1, events::add, warnings::add);
        replay.read();
        replay.finish();
        return events;
    }

    /** Without the withdrawals that stand in for lost records, which DamagedJournalTest is about. */
    private List<Event> replayLessDoubts() {
        List<Event> events = replay();
        events.removeIf(event -> event instanceof Event.Revoked && !EVENTS.contains(event));
        return events;
    }

    /** The offset of each line's newline, the heading's first. */
    private static List<Integer> lineEnds(byte[] bytes) {
        List<Integer> ends = new ArrayList<>();
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] == '\n') {
                ends.add(i);
            }
        }
        return ends;
    }

    @Test
    void whatAMasterWritesAfterItWasTakenOverIsIgnored() throws IOException {
        long read = write(1, List.of(new Event.Dropped(1))).length;
        Files.delete(folder().segment(1, 1));
        write(1, List.of(new Event.Dropped(1), LATER));
        Replay watching = new Replay(folder(), 1, event -> {}, warnings::add);
        watching.read();

        // The second master froze before its first record, and has written only after the third.
        Event third = new Event.TookOver(Instant.ofEpochMilli(3), "n3", "3", Map.of(1, read));
        write(3, List.of(third, new Event.Dropped(3)));
        write(2, List.of(new Event.TookOver(Instant.ofEpochMilli(2), "n2", "2", Map.of(1, 1000L)), LATER));
        watching.read();

        assertThat(replay()).containsExactly(new Event.Dropped(1), third, new Event.Dropped(3));
        assertThat(warnings).isEmpty();
        assertThat(watching.hasOverrun()).isTrue();
    }

    @Property(seed = "3", tries = 200)
    void everyEventComesBackAsItWas(
            @ForAll @CharRange(from = 0, to = 255) @StringLength(max = 12) String text, @ForAll long number) {
        List<Event> events = new Samples(text, number).events();
        RecordWriter out = new RecordWriter();
        events.forEach(event -> EventCodec.write(out, event));
        byte[] bytes = out.take();
        List<Event> read = new ArrayList<>();
        new RecordScanner(in -> read.add(EventCodec.read(in))).feed(bytes, 0, bytes.length);
        assertThat(read).isEqualTo(events);
    }

    @Test
    void cutAtEveryByteAndAppendedToItLosesOnlyTheTornRecord() throws IOException {
        byte[] whole = write(1, EVENTS);
        write(2, List.of(LATER));
        List<Integer> ends = lineEnds(whole);
        for (int cut = 0; cut <= whole.length; cut++) {
            Files.write(folder().segment(1, 1), Arrays.copyOf(whole, cut));
            int length = cut;
            int intact =
                    (int) ends.stream().skip(1).filter(end -> end <= length).count();
            List<Event> expected = new ArrayList<>(EVENTS.subList(0, intact));
            expected.add(LATER);
            assertThat(replayLessDoubts()).as("cut at %d", cut).isEqualTo(expected);
            boolean clean = cut == 0 || ends.contains(cut - 1) || ends.indexOf(cut) > 0;
            assertThat(warnings).as("cut at %d", cut).hasSize(clean ? 0 : 1);
        }
    }

    @Test
    void aZeroedBlockCostsOnlyTheRecordsThatItTouches() throws IOException {
        byte[] whole = write(1, EVENTS);
        List<Integer> ends = lineEnds(whole);
        for (int from = 0, to = 100; to <= whole.length; from++, to++) {
            byte[] damaged = whole.clone();
            Arrays.fill(damaged, from, to, (byte) 0);
            Files.write(folder().segment(1, 1), damaged);
            List<Event> untouched = new ArrayList<>();
            for (int i = 0; i < EVENTS.size(); i++) {
                if (ends.get(i + 1) <= from || ends.get(i) + 1 >= to) {
                    untouched.add(EVENTS.get(i));
                }
            }
            assertThat(replayLessDoubts()).as("zeroes from %d", from).isEqualTo(untouched);
            assertThat(warnings).singleElement().asString().contains("damaged");
        }
    }

    @Test
    void aChangedByteIsNeverBelieved() throws IOException {
        String text = Raw.of(write(1, List.of(new Event.Dropped(12), LATER)));
        Files.write(folder().segment(1, 1), Raw.bytes(text.replace("job=12", "job=13")));
        assertThat(replay()).containsExactly(LATER);
        assertThat(warnings).hasSize(1);
    }

    @Test
    void skipsFieldsAndRecordsThatItDoesNotKnow() throws IOException {
        write(1, List.of());
        RecordWriter out = new RecordWriter();
        out.begin("invented").put("job", 1).end();
        out.begin("dropped")
                .put("subjob", 3)
                .put("job", 77)
                .put("colour", "red")
                .end();
        Files.write(folder().segment(1, 1), out.take(), StandardOpenOption.APPEND);
        assertThat(replay()).containsExactly(LATER);
        assertThat(warnings).isEmpty();
    }

    @Test
    void anUnknownCauseIsNamedAndNotCalledDamage() throws IOException {
        write(1, List.of());
        RecordWriter out = new RecordWriter();
        out.begin("ended").put("id", 1).put("job", 1).put("cause", "MELTED").end();
        EventCodec.write(out, LATER);
        Files.write(folder().segment(1, 1), out.take(), StandardOpenOption.APPEND);
        assertThat(replay()).containsExactly(LATER);
        assertThat(warnings)
                .singleElement()
                .asString()
                .contains("1 intact record", "`ended`: unknown cause MELTED")
                .doesNotContain("damaged");
    }

    @Test
    void aFaultInApplyingARecordIsNotCalledDamage() throws IOException {
        write(1, List.of(LATER));
        IllegalArgumentException fault = new IllegalArgumentException("a fault");
        Replay replay = new Replay(
                folder(),
                1,
                event -> {
                    throw fault;
                },
                warnings::add);
        assertThatThrownBy(replay::read)
                .hasMessageContainingAll("journal-0001-0001.log", "intact record", "serial=77")
                .hasCause(fault);
        assertThat(warnings).isEmpty();
    }

    @Test
    void aLiveReaderWaitsForTheRestOfALine() throws IOException {
        byte[] whole = write(1, EVENTS);
        List<Event> events = new ArrayList<>();
        Replay replay = new Replay(folder(), 1, events::add, warnings::add);
        for (int length = 30; length < whole.length + 37; length += 37) {
            Files.write(folder().segment(1, 1), Arrays.copyOf(whole, Math.min(length, whole.length)));
            replay.read();
            replay.reportDamage();
        }
        assertThat(events).isEqualTo(EVENTS);
        assertThat(warnings).isEmpty();
    }

    @Test
    void refusesANewerFormat() throws IOException {
        Files.writeString(folder().segment(1, 1), "scheduler-journal 2\nwho knows\n");
        assertThatThrownBy(this::replay).isInstanceOf(UserError.class).hasMessageContaining("format 2");
    }
}
