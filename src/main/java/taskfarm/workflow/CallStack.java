package taskfarm.workflow;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The files of one job of the Java API: calls that share a JVM. The caller and that JVM always have the same
 * {@code scheduler.jar}, so their formats may change freely.
 */
public record CallStack(Path folder, String name) {
    /** The system property through which a call learns its seed. */
    public static final String SEED = "scheduler.call.seed";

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
    public Path upMark() {
        return file("up");
    }

    /** Tells the stack's script that the JVM ended because its work was done. */
    public Path doneMark() {
        return file("done");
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
        return folder.resolve(name + "." + kind);
    }
}
