package taskfarm.process;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code posix_spawn}, with its attributes and buffers kept from one process to the next. For one thread. */
final class Spawner implements AutoCloseable {
    private static final short SET_GROUP = 0x02;
    private static final short SET_DEFAULT_SIGNALS = 0x04;
    private static final short SET_MASK = 0x08;
    private static final short SET_SESSION = 0x80;
    private static final int SIGNALS = 512;
    private static final int PID = 640;

    private final NativeBlock attributes = new NativeBlock(PID + Integer.BYTES);
    /** By the log's descriptor, which is one of a few where workers start jobs together. */
    private final @Nullable FileActions[] actions = new FileActions[8];

    private final Arguments arguments;

    private Spawner(Arguments arguments, short place, long blockedSignals) {
        this.arguments = arguments;
        long address = attributes.address();
        Libc.posixSpawnattrInit(address);
        attributes.bytes().putLong(SIGNALS, blockedSignals);
        Libc.posixSpawnattrSetsigmask(address, address + SIGNALS);
        // Not sigfillset, which leaves out glibc's own two signals: a job would find them ignored.
        attributes.bytes().putLong(SIGNALS, -1L);
        Libc.posixSpawnattrSetsigdefault(address, address + SIGNALS);
        Libc.posixSpawnattrSetflags(address, (short) (place | SET_DEFAULT_SIGNALS | SET_MASK));
    }

    /** Each process leads a group of its own, and also gets the variable that is then at the address. */
    static Spawner ofJobs(List<String> environment, long variable) {
        return new Spawner(new Arguments(environment, variable), SET_GROUP, 0);
    }

    /** Each process leads a session of its own, and starts with these signals blocked. */
    static Spawner ofSessions(List<String> environment, long blockedSignals) {
        return new Spawner(new Arguments(environment), SET_SESSION, blockedSignals);
    }

    void setCommand(List<String> argv, List<String> variables) {
        arguments.set(argv, variables);
    }

    /** Readies the descriptors, and the directory where it is not this thread's, for {@link #spawn}. */
    long prepare(int stdin, int stdout, int stderr, @Nullable String directory) throws StartFailure {
        FileActions recent = actions[stdout % actions.length];
        if (recent == null) {
            recent = new FileActions();
            actions[stdout % actions.length] = recent;
        }
        return recent.prepare(stdin, stdout, stderr, directory);
    }

    /** The new process's id, or an error number with a minus sign. */
    int spawn(long prepared) {
        long address = attributes.address();
        int errno = Libc.posixSpawn(
                address + PID, arguments.program(), prepared, address, arguments.argv(), arguments.environment());
        return errno == 0 ? attributes.bytes().getInt(PID) : -errno;
    }

    @Override
    public void close() {
        attributes.close();
        for (FileActions recent : actions) {
            if (recent != null) {
                recent.close();
            }
        }
        arguments.close();
    }
}
