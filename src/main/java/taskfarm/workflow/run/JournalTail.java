package taskfarm.workflow.run;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import taskfarm.job.Event;
import taskfarm.journal.EventScanner;

/** The two ends of a segment, without the million records between: its first event, and those that come from now on. */
final class JournalTail {
    private final Path segment;
    private final EventScanner scanner;
    private long position;

    private JournalTail(Path segment, long position, Consumer<Event> events) {
        this.segment = segment;
        this.position = position;
        // A start in mid-record is skipped as damage would be.
        this.scanner = new EventScanner(segment, events);
    }

    static JournalTail fromNow(Path segment, Consumer<Event> events) throws IOException {
        return new JournalTail(segment, Files.size(segment), events);
    }

    /** Empty until its master has read the job file. */
    static Optional<Event.Began> began(Path segment) throws IOException {
        List<Event.Began> found = new ArrayList<>();
        if (Files.exists(segment)) {
            new JournalTail(segment, 0, event -> {
                        if (event instanceof Event.Began began) {
                            found.add(began);
                        }
                    })
                    .readWhile(found::isEmpty);
        }
        return found.stream().findFirst();
    }

    void read() throws IOException {
        readWhile(() -> true);
    }

    private void readWhile(BooleanSupplier wanted) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(16 * 1024);
        try (FileChannel file = FileChannel.open(segment)) {
            for (int size; wanted.getAsBoolean() && (size = file.read(buffer.clear(), position)) > 0; ) {
                position += size;
                scanner.feed(buffer.array(), size);
            }
        }
        scanner.pause();
    }
}
