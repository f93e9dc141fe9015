package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The last lines of stderr that the journal keeps for each attempt that failed. A million of them don't fit into
 * memory, so this remembers where each job's latest are, and reads them when they are asked for.
 */
public final class KeptStderr {
    private static final int BLOCK = 64 * 1024;
    private static final int USUAL_RECORD = 2048;

    private final RunFolder folder;
    private final int generation;
    private final Map<Integer, Place> bySerial = new HashMap<>();
    private final Map<Path, Index> segments = new HashMap<>();

    private record Place(long attemptId, Path segment, long offset) {}

    public KeptStderr(RunFolder folder, int generation) {
        this.folder = folder;
        this.generation = generation;
    }

    /** Raw text; empty where the journal has none for this attempt, or has some for a later one. */
    public String of(int serial, long attemptId) {
        try {
            Place place = bySerial.get(serial);
            if (place == null || place.attemptId() < attemptId) {
                for (Path segment : folder.segments(generation)) {
                    segments.computeIfAbsent(segment, Index::new).indexWhatIsNew();
                }
                place = bySerial.get(serial);
            }
            return place == null || place.attemptId() != attemptId ? "" : read(place);
        } catch (IOException e) {
            throw JournalReader.unreadable(folder.path(), e);
        }
    }

    private static String read(Place place) throws IOException {
        List<String> found = new ArrayList<>();
        RecordScanner scanner = new RecordScanner(in -> found.add(in.text("stderr")));
        scanner.feed(place.segment(), place.offset(), USUAL_RECORD, found::isEmpty);
        return found.isEmpty() ? "" : found.get(0);
    }

    private final class Index {
        private final Path file;
        private final RecordScanner scanner = new RecordScanner(this::index);
        private long position;

        Index(Path file) {
            this.file = file;
        }

        void indexWhatIsNew() throws IOException {
            position = scanner.feed(file, position, BLOCK, () -> true);
        }

        private void index(Fields in) {
            if (in.type().equals("ended") && in.has("stderr")) {
                bySerial.put(in.count("job"), new Place(in.number("id"), file, scanner.lineOffset()));
            }
        }
    }
}
