package taskfarm.process;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.os.ProcFiles;

/** The file actions of {@code posix_spawn}, which set up descriptors 0 to 2 and close all the others. */
final class FileActions implements AutoCloseable {
    private static final int STRUCT_BYTES = 128;
    /** For descriptors that other threads open between the count and the spawn. */
    private static final int MARGIN = 64;

    private static final boolean HAS_CLOSE_FROM = Libc.bindIfPresent(CloseFrom.class);

    private final boolean closesFrom = HAS_CLOSE_FROM && SystemFeature.CLOSEFROM.allowed();
    private final NativeBlock actions = new NativeBlock(STRUCT_BYTES);
    private int stdin = -1;
    private int stdout = -1;
    private int stderr = -1;
    private int tableSize;
    private @Nullable String directory;

    FileActions() {
        Libc.posixSpawnFileActionsInit(actions.address());
    }

    static boolean canChangeDirectory() {
        return SystemFeature.ADDCHDIR.allowed() && Libc.bindIfPresent(ChangeDirectory.class);
    }

    /** The address of the actions, which are rebuilt only where they differ from the last call's. */
    long prepare(int in, int out, int err, @Nullable String newDirectory) throws StartFailure {
        int size = closesFrom ? 0 : descriptorTableSize();
        boolean sameDirectory = Objects.equals(newDirectory, directory);
        if (in != stdin || out != stdout || err != stderr || size != tableSize || !sameDirectory) {
            stdin = in;
            stdout = out;
            stderr = err;
            tableSize = size;
            directory = newDirectory;
            rebuild();
        }
        return actions.address();
    }

    @Override
    public void close() {
        Libc.posixSpawnFileActionsDestroy(actions.address());
        actions.close();
    }

    private void rebuild() throws StartFailure {
        long address = actions.address();
        Libc.posixSpawnFileActionsDestroy(address);
        Libc.posixSpawnFileActionsInit(address);
        require(Libc.posixSpawnFileActionsAdddup2(address, stdin, 0));
        require(Libc.posixSpawnFileActionsAdddup2(address, stdout, 1));
        require(Libc.posixSpawnFileActionsAdddup2(address, stderr, 2));
        if (directory != null) {
            try (NativeBlock name = new NativeBlock(1)) {
                require(ChangeDirectory.posixSpawnFileActionsAddchdirNp(address, name.putString(directory)));
            }
        }
        if (closesFrom) {
            require(CloseFrom.posixSpawnFileActionsAddclosefromNp(address, 3));
            return;
        }
        for (int descriptor = 3; descriptor < tableSize + MARGIN; descriptor++) {
            Libc.posixSpawnFileActionsAddclose(address, descriptor); // refused past the limit, where none is open
        }
    }

    private void require(int errno) throws StartFailure {
        if (errno != 0) {
            stdin = -1;
            throw StartFailure.of("cannot prepare the job's descriptors", errno, "use fewer workers");
        }
    }

    private int descriptorTableSize() {
        return Math.max(tableSize, (int) ProcFiles.number(ProcFiles.read("/proc/self/status"), "FDSize", 10));
    }

    private static final class CloseFrom {
        static native int posixSpawnFileActionsAddclosefromNp(long actions, int first);
    }

    private static final class ChangeDirectory {
        static native int posixSpawnFileActionsAddchdirNp(long actions, long path);
    }
}
