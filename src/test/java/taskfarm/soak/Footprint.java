package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a process holds at one moment. */
record Footprint(long threads, long descriptors, long residentKb) {
    /** The JVM starts some threads and opens some files only when it first needs them. A leak adds one each join. */
    private static final int SPARE = 3;

    private static final long SPARE_KB = 24 * 1024;

    static Footprint of(long pid) throws IOException {
        List<String> status = Files.readAllLines(Path.of("/proc/" + pid + "/status"));
        try (Stream<Path> open = Files.list(Path.of("/proc/" + pid + "/fd"))) {
            return new Footprint(number(status, "Threads:"), open.count(), number(status, "VmRSS:"));
        }
    }

    void assertBackAt(Footprint first) {
        assertThat(threads).as("threads").isLessThanOrEqualTo(first.threads + SPARE);
        assertThat(descriptors).as("descriptors").isLessThanOrEqualTo(first.descriptors + SPARE);
    }

    /** A lost link's classes and buffers stay until the next full collection, so memory is a sawtooth. */
    static void assertFlatMemory(List<Footprint> series) {
        int half = (series.size() + 1) / 2;
        assertThat(peakKb(series.subList(half, series.size())))
                .as("peak resident KB in the second half")
                .isLessThan(peakKb(series.subList(0, half)) + SPARE_KB);
    }

    private static long peakKb(List<Footprint> series) {
        return series.stream().mapToLong(Footprint::residentKb).max().orElseThrow();
    }

    private static long number(List<String> status, String key) {
        String line = status.stream().filter(l -> l.startsWith(key)).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }
}
