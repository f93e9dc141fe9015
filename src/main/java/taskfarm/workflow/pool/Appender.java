package taskfarm.workflow.pool;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import taskfarm.input.AppendedLines;
import taskfarm.input.JobFile;
import taskfarm.input.Lines;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** Appends whole lines to a job file under a lock that works across hosts, and finds their line numbers. */
final class Appender {
    private static final Duration LOCK_STALE_AFTER = Duration.ofSeconds(20);
    private static final int SNIFFED_BYTES = 8;

    private final Path file;
    private long counted;
    private int lineEnds;
    private byte last = '\n';

    private Appender(Path file) {
        this.file = file;
    }

    /** Makes the file where it is missing. Returns the number of the first of the lines, which are stored by then. */
    static int append(Path jobFile, List<String> lines) throws IOException {
        try {
            Files.createFile(
                    jobFile, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-r--r--")));
        } catch (FileAlreadyExistsException usual) {
            refuseBinary(jobFile);
        }
        Appender appender = new Appender(jobFile.toRealPath());
        // Most of a long file is counted before the lock is taken, so that it is held only briefly.
        appender.count();
        if ((long) appender.lineEnds + lines.size() >= JobFile.MAX_JOBS) {
            appender.refuseTooMany(lines);
        }
        return appender.append(String.join("\n", lines) + "\n");
    }

    /** Refuses to grow the list beyond the number of jobs that a run accepts. */
    private void refuseTooMany(List<String> lines) throws IOException {
        long[] jobs = {lines.stream().filter(JobFile::isFilled).count()};
        try (InputStream in = Files.newInputStream(file)) {
            new Lines(Raw.of(file), (text, number) -> jobs[0] += JobFile.isFilled(text) ? 1 : 0).read(in);
        }
        if (jobs[0] > JobFile.MAX_JOBS) {
            throw new UserError(Raw.of(file) + ": nothing was added, as it would have more than the limit of 10"
                    + " million jobs; start another list");
        }
    }

    private int append(String text) throws IOException {
        String name = Raw.of(file);
        Path lockFile = Raw.path(PathNames.parent(name) + "/." + PathNames.lastPart(name) + ".adding");
        while (true) {
            try (LockFile lock = LockFile.take(lockFile, LOCK_STALE_AFTER);
                    FileChannel channel = FileChannel.open(file, WRITE, APPEND)) {
                count();
                if (lock.isHeld() && channel.size() == counted) {
                    boolean endsLine = AppendedLines.isLineEnd(last);
                    write(channel, Raw.bytes(endsLine ? text : "\n" + text));
                    return lineEnds + (endsLine ? 1 : 2);
                }
            }
        }
    }

    private void write(FileChannel channel, byte[] bytes) throws IOException {
        try {
            for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
                channel.write(rest);
            }
            channel.force(false);
        } catch (IOException full) {
            // Half a line would become a job as soon as the next add ended it.
            channel.truncate(counted);
            throw full;
        }
    }

    private void count() throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            if (channel.size() < counted) {
                counted = 0;
                lineEnds = 0;
                last = '\n';
            }
            byte[] block = new byte[64 * 1024];
            for (int size; (size = channel.read(ByteBuffer.wrap(block), counted)) > 0; counted += size) {
                countIn(block, size);
            }
        }
    }

    private void countIn(byte[] block, int size) {
        for (int i = 0; i < size; i++) {
            if (block[i] == '\r' || (block[i] == '\n' && last != '\r')) {
                lineEnds++;
            }
            last = block[i];
        }
    }

    /** A UTF-16 list, or a program that was named by mistake, must not be written to. */
    private static void refuseBinary(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] start = in.readNBytes(SNIFFED_BYTES);
            new Lines(Raw.of(file), (text, number) -> {}).read(new ByteArrayInputStream(start));
        }
    }
}
