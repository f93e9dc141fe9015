package taskfarm.workflow.pool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import taskfarm.input.Lines;
import taskfarm.os.Threads;

/** The lines of a stream, which a thread of their own reads so that the writer never has to wait. */
final class ArrivingLines {
    private static final Line END = new Line(-1, "");

    private final BlockingQueue<Line> arrived = new LinkedBlockingQueue<>();
    private int count;
    private boolean over;

    /** @param index from 0 */
    record Line(int index, String text) {}

    void readFrom(InputStream in) {
        Threads.start("stdin", () -> {
            try (BufferedReader reader = new BufferedReader(new InputStreamReader(in, ISO_8859_1))) {
                StringBuilder line = new StringBuilder();
                int index = 0;
                for (int c, last = 0; (c = reader.read()) >= 0; last = c) {
                    if (c == '\r' || (c == '\n' && last != '\r')) {
                        arrived.add(new Line(index++, line.toString()));
                        line.setLength(0);
                    } else if (c != '\n' && line.length() < 2 * Lines.MAX_LINE) {
                        line.append((char) c); // So much is enough for the line to be refused.
                    }
                }
                if (!line.isEmpty()) {
                    arrived.add(new Line(index, line.toString()));
                }
            } catch (IOException closed) {
                // A last line without its end may be cut short, so it is dropped.
            }
            arrived.add(END);
        });
    }

    /** Those that have arrived. It waits so long for the first. */
    List<Line> take(Duration patience) {
        List<Line> lines = new ArrayList<>();
        try {
            Line first = arrived.poll(patience.toNanos(), TimeUnit.NANOSECONDS);
            if (first != null) {
                lines.add(first);
                arrived.drainTo(lines);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        over |= lines.remove(END);
        count += lines.size();
        return lines;
    }

    /** How many have been taken. */
    int count() {
        return count;
    }

    boolean isOver() {
        return over;
    }
}
