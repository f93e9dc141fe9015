package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.os.Raw;

/**
 * Finds the events in a segment's bytes. A record that can't be read is skipped. But if it may have been a
 * {@code revoked} record, the successes that it could have withdrawn are withdrawn, so damage never lets one stand.
 */
final class EventScanner {
    private final Path segment;
    private final Consumer<Event> events;
    private final RecentSuccesses recent;
    private final RecordScanner records = new RecordScanner(this::take, this::skip);

    /** By attempt, the serials of the successes that only a worker's note vouches for so far. */
    private final Map<Long, Integer> passed = new HashMap<>();

    private @Nullable DamagedBytes damage;
    private boolean withdrew;
    private int unreadableRecords;
    private String firstUnreadable = "";

    EventScanner(Path segment, Consumer<Event> events, RecentSuccesses recent) {
        this.segment = segment;
        this.events = events;
        this.recent = recent;
        recent.beginSegment();
    }

    /** Reads the segment from this position on, and returns where it stopped. */
    long feed(long position, long limit, BooleanSupplier wanted) throws IOException {
        return records.feed(segment, position, limit, 64 * 1024, wanted);
    }

    /** The bytes of a last line whose end has not been read yet. */
    long unfinishedBytes() {
        return records.unfinishedBytes();
    }

    /** Deals with pending damage: at the next intact record, or when the reader has reached the current end. */
    void resolveDamage() {
        DamagedBytes lost = damage;
        if (lost == null) {
            return;
        }
        damage = null;
        if (!lost.isTornEnd()) {
            distrustNotes();
        }
        Optional<List<byte[]>> restored = lost.restored();
        if (restored.isPresent()) {
            RecordScanner again = new RecordScanner(this::takeRestored);
            for (byte[] line : restored.get()) {
                again.feed(line, 0, line.length);
                again.finish();
            }
        } else if (lost.showsRevoked() || lost.mayHideRevoked()) {
            withdraw(lost.showsRevoked());
        }
    }

    /** Nothing more will be written. */
    void finish() {
        records.finish();
        resolveDamage();
    }

    /** What the user should know of the records that were skipped so far. */
    List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        String rerun = "; --resume runs the jobs whose records they held"
                + (withdrew ? ", and those whose successes they may have withdrawn" : "");
        if (records.damagedBytes() > 0) {
            warnings.add(Raw.of(segment) + ": skipped " + records.damagedBytes() + " damaged bytes" + rerun);
        }
        if (unreadableRecords > 0) {
            warnings.add(Raw.of(segment) + ": skipped " + unreadableRecords + " intact record"
                    + (unreadableRecords == 1 ? "" : "s") + " that this release can't read (" + firstUnreadable
                    + "); use the release that wrote this journal, or let --resume run those jobs again");
        }
        return warnings;
    }

    private void skip(byte[] bytes, int from, int to) {
        if (damage == null) {
            damage = new DamagedBytes();
        }
        damage.add(bytes, from, to);
    }

    private void take(Fields fields) {
        resolveDamage();
        Event event = read(fields);
        if (event != null) {
            recent.see(event);
            if (event instanceof Event.Passed note) {
                passed.put(note.attempt().id(), note.attempt().serial());
            } else if (event instanceof Event.Ended ended && !passed.isEmpty()) {
                passed.remove(ended.attempt().id());
            }
            deliver(event);
        }
    }

    /** A restored record is only a very good guess, so it may withdraw a success but never establish one. */
    private void takeRestored(Fields fields) {
        Event event = read(fields);
        if (event instanceof Event.Revoked) {
            deliver(event);
        } else if (event != null) {
            recent.see(event);
        }
    }

    private @Nullable Event read(Fields fields) {
        try {
            return EventCodec.read(fields);
        } catch (IllegalArgumentException unreadable) {
            if (unreadableRecords++ == 0) {
                firstUnreadable = "`" + fields.type() + "`: " + printable(String.valueOf(unreadable.getMessage()));
            }
            distrustNotes();
            if (fields.type().equals("revoked")) {
                withdraw(true);
            }
            return null;
        }
    }

    /** The record that is lost may have been the master's verdict against one of them. */
    private void distrustNotes() {
        passed.forEach((id, serial) -> deliver(new Event.Revoked(serial, id, "")));
        passed.clear();
    }

    private void withdraw(boolean showsRevoked) {
        for (Event.Revoked withdrawal : recent.afterLoss(showsRevoked)) {
            withdrew = true;
            deliver(withdrawal);
        }
    }

    private void deliver(Event event) {
        try {
            events.accept(event);
        } catch (IllegalArgumentException fault) {
            // The record scanner would take this kind of exception for damage.
            throw new IllegalStateException(Raw.of(segment) + ": can't apply the intact record " + event, fault);
        }
    }

    private static String printable(String text) {
        return text.substring(0, Math.min(text.length(), 100)).replaceAll("[^ -~]", "?");
    }
}
