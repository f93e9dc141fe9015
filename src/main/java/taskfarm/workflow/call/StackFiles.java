package taskfarm.workflow.call;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The files of one stack: a series of the Java API's calls that run in one JVM, as one job. The caller and that JVM
 * always have the same {@code scheduler.jar}, so the formats may change freely.
 *
 * <p>A JVM whose calls proved short takes over later stacks, and appends their results to its own. It does so by
 * creating their output file as a symbolic link to its own. A job's first act is to create that same file, so only one
 * of the two gets the stack.
 */
public record StackFiles(Path folder, int serial) {
    /** The system property through which a call learns its seed. */
    public static final String SEED = "scheduler.call.seed";

    /** A JVM takes a few tenths of a second to start, which is a few percent of this much work. */
    public static final Duration WORK_PER_JVM = Duration.ofSeconds(10);

    /** A call's seed and serialized argument. */
    public static final class Call {
        public final int seed;
        public final byte[] argument;

        public Call(int seed, byte[] argument) {
            this.seed = seed;
            this.argument = argument;
        }
    }

    /** The serialized function, which the stacks of a folder share. */
    public static Path function(Path folder) {
        return folder.resolve("function");
    }

    public Path results() {
        return file("results");
    }

    /** Its JVMs' stdout and stderr. */
    public Path output() {
        return file("out");
    }

    /** Tells the stack's script that a JVM got as far as the calls. */
    public Path startedMarker() {
        return file("up");
    }

    /** Tells the stack's script that the JVM ended because its work was done. */
    public Path doneMarker() {
        return file("done");
    }

    public boolean exists() {
        return Files.exists(file("in"));
    }

    /** Whether its job has not started, and no other has taken it over. */
    public boolean isFree() {
        return !Files.exists(output(), LinkOption.NOFOLLOW_LINKS);
    }

    /** Does nothing where that stack isn't free, or the file system has no links. */
    public void tryToTakeOver(StackFiles later) {
        try {
            Files.createSymbolicLink(later.output(), output().getFileName());
        } catch (IOException ignored) {
            // Its own job runs it.
        }
    }

    /** The serial of the job that runs its calls. */
    public int runningJob() throws IOException {
        if (!Files.isSymbolicLink(output())) {
            return serial;
        }
        String target = Files.readSymbolicLink(output()).toString();
        return Integer.parseInt(target.substring(0, target.indexOf('.')));
    }

    public void write(List<Call> calls) throws IOException {
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file("in"))))) {
            out.writeInt(calls.size());
            for (Call call : calls) {
                out.writeInt(call.seed);
                out.writeInt(call.argument.length);
                out.write(call.argument);
            }
        }
    }

    public List<Call> read() throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file("in"))))) {
            List<Call> calls = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                int seed = in.readInt();
                byte[] argument = new byte[in.readInt()];
                in.readFully(argument);
                calls.add(new Call(seed, argument));
            }
            return calls;
        }
    }

    private Path file(String kind) {
        return folder.resolve(serial + "." + kind);
    }
}
