package taskfarm.journal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;
import taskfarm.job.PackedLog;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;

/** Reads logs out of a generation's packs. One thread uses it. */
public final class Packs {
    private static final int MOST_OPEN = 64;

    private final Map<String, PackFile> files = new HashMap<>();
    private final Set<PackFile> open = new HashSet<>();
    private final Predicate<Chunk> isUnrecorded;

    /**
     * The output of one attempt.
     *
     * @param template of the attempt's master, with the folder where its packs are today
     * @param place null where the journal has no end of the attempt
     */
    public record Part(
            CommandTemplate template,
            String host,
            long attemptId,
            @Nullable PackedLog place) {}

    /** @param isUnrecorded whether a chunk may be asked for without its place */
    public Packs(Predicate<Chunk> isUnrecorded) {
        this.isUnrecorded = isUnrecorded;
    }

    /** The log of a job. It has more than one part where attempts have continued from a checkpoint. */
    public Log log(int serial, List<Part> parts, boolean stderr) {
        return new Log() {
            @Override
            public String file() {
                Part last = parts.get(parts.size() - 1);
                PackedLog place = last.place();
                return place == null || place.lastChunk() == 0
                        ? last.template().logFolder()
                        : Chunk.packName(last.template(), place.pack(), last.host());
            }

            @Override
            public Reader open() throws IOException {
                List<PackFile.Found> chunks = new ArrayList<>();
                for (Part part : parts) {
                    chunks.addAll(chunksOf(serial, part));
                }
                chunks.removeIf(found -> found.chunk().isStderr() != stderr);
                return new ChunkReader(chunks);
            }

            @Override
            public boolean isPacked() {
                return true;
            }
        };
    }

    private List<PackFile.Found> chunksOf(int serial, Part part) throws IOException {
        PackedLog place = part.place();
        if (place != null) {
            return file(Chunk.packName(part.template(), place.pack(), part.host()))
                    .chain(serial, part.attemptId(), place.lastChunk());
        }
        for (String name : packsOfHost(part)) {
            long last = file(name).search(serial, part.attemptId(), isUnrecorded);
            if (last > 0) {
                return file(name).chain(serial, part.attemptId(), last);
            }
        }
        return List.of();
    }

    private static List<String> packsOfHost(Part part) throws IOException {
        String start = part.template().packSeries() + "-";
        try (Stream<Path> all = Files.list(Raw.path(part.template().logFolder()))) {
            return all.map(Raw::of)
                    .filter(name ->
                            PathNames.lastPart(name).startsWith(start) && name.endsWith(Chunk.packSuffix(part.host())))
                    .toList();
        }
    }

    private PackFile file(String name) throws IOException {
        PackFile file = files.computeIfAbsent(name, PackFile::new);
        if (open.add(file) && open.size() > MOST_OPEN) {
            for (PackFile other : open) {
                other.close();
            }
            open.retainAll(Set.of(file));
        }
        return file;
    }

    /** Holds one chunk at a time, and hands out no byte of it unless its checksum is right. */
    private static final class ChunkReader implements Log.Reader {
        private final List<PackFile.Found> chunks;
        private final long[] ends;
        private int loaded = -1;
        private byte[] bytes = {};

        ChunkReader(List<PackFile.Found> chunks) {
            this.chunks = chunks;
            this.ends = new long[chunks.size()];
            Arrays.setAll(
                    ends,
                    i -> (i == 0 ? 0 : ends[i - 1]) + chunks.get(i).chunk().size());
        }

        @Override
        public long size() {
            return ends.length == 0 ? 0 : ends[ends.length - 1];
        }

        @Override
        public int read(ByteBuffer into, long position) throws IOException {
            if (position >= size()) {
                return -1;
            }
            int index = Math.abs(Arrays.binarySearch(ends, position) + 1);
            if (index != loaded) {
                bytes = chunks.get(index).bytes();
                loaded = index;
            }
            int left = (int) (ends[index] - position);
            int count = Math.min(left, into.remaining());
            into.put(bytes, bytes.length - left, count);
            return count;
        }

        @Override
        public void close() {}
    }
}
