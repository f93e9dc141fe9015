package taskfarm.process;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
    /** A cache, indexed by stdout's descriptor, which varies among a few numbers when workers start jobs together. */
    private final @Nullable FileActions[] actions = new FileActions[8];

    private final ExecArguments arguments;

    private Spawner(ExecArguments arguments, short groupOrSession, long blockedSignals) {
        this.arguments = arguments;
        long address = attributes.address();
        Libc.posixSpawnattrInit(address);
        attributes.bytes().putLong(SIGNALS, blockedSignals);
        Libc.posixSpawnattrSetsigmask(address, address + SIGNALS);
        // Not sigfillset, which leaves out glibc's own two signals: a job would find them ignored.
        attributes.bytes().putLong(SIGNALS, -1L);
        Libc.posixSpawnattrSetsigdefault(address, address + SIGNALS);
        Libc.posixSpawnattrSetflags(address, (short) (groupOrSession | SET_DEFAULT_SIGNALS | SET_MASK));
    }

    /** Each process leads a new process group, and also gets the environment entry stored at this address. */
    static Spawner ofJobs(List<String> environment, long variable) {
        return new Spawner(new ExecArguments(environment, variable), SET_GROUP, 0);
    }

    /** Each process leads a session of its own, and starts with these signals blocked. */
    static Spawner ofSessions(List<String> environment, long blockedSignals) {
        return new Spawner(new ExecArguments(environment), SET_SESSION, blockedSignals);
    }

    void setCommand(List<String> argv, List<String> variables) {
        setCommand(argv.get(0), argv, variables);
    }

    void setCommand(String program, List<String> argv, List<String> variables) {
        arguments.set(program, argv, variables);
    }

    /** Returns the file actions for {@link #spawn}. A null directory means this thread's working directory. */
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

    /** The {@code argv} and {@code envp} arrays in native memory. Inherited variables are laid out only once. */
    private static final class ExecArguments implements AutoCloseable {
        private final List<String> inherited;
        private final long[] extraEntries;
        private final NativeBlock inheritedText = new NativeBlock(1);
        private final NativeBlock text = new NativeBlock(1024);
        private final NativeBlock vectors = new NativeBlock(1024);
        private String[] replacedNames = {};
        private int inheritedCount = -1;
        private long program;
        private long argv;

        /** @param extraEntries the addresses of further environment entries, which the caller keeps up to date */
        ExecArguments(List<String> inherited, long... extraEntries) {
            this.inherited = inherited;
            this.extraEntries = extraEntries;
            inheritedText.putString(String.join("\0", inherited));
        }

        /**
         * Makes only two bulk copies, of the text and the addresses, because this runs between two jobs, and at first
         * without the JIT compiler's help.
         */
        void set(String file, List<String> words, List<String> variables) {
            String[] entries = variables.toArray(new String[variables.size() + 3 + words.size()]);
            int firstWord = variables.size() + 1;
            for (int i = 0; i < words.size(); i++) {
                entries[firstWord + i] = words.get(i);
            }
            entries[entries.length - 1] = file;
            long[] addresses = text.putStrings(entries);
            boolean moved = vectors.reserve(Long.BYTES * (extraEntries.length + inherited.size() + addresses.length));
            if (moved || inheritedCount < 0 || !hasSameNames(entries, firstWord - 1)) {
                inheritAllBut(variables);
            }
            vectors.putLongs(inheritedCount, addresses);
            program = addresses[entries.length - 1];
            argv = vectors.address() + (long) Long.BYTES * (inheritedCount + firstWord);
        }

        long program() {
            return program;
        }

        long argv() {
            return argv;
        }

        long environment() {
            return vectors.address();
        }

        @Override
        public void close() {
            inheritedText.close();
            text.close();
            vectors.close();
        }

        private boolean hasSameNames(String[] variables, int count) {
            boolean same = count == replacedNames.length;
            for (int i = 0; same && i < count; i++) {
                same = variables[i].startsWith(replacedNames[i]);
            }
            return same;
        }

        private void inheritAllBut(List<String> variables) {
            List<String> names = new ArrayList<>();
            for (String variable : variables) {
                names.add(namePrefix(variable));
            }
            replacedNames = names.toArray(new String[0]);
            Set<String> replaced = new HashSet<>(names);
            vectors.putLongs(0, extraEntries);
            inheritedCount = extraEntries.length;
            long address = inheritedText.address();
            for (String entry : inherited) {
                if (!replaced.contains(namePrefix(entry))) {
                    vectors.bytes().putLong(Long.BYTES * inheritedCount++, address);
                }
                address += entry.length() + 1;
            }
        }

        private static String namePrefix(String entry) {
            return entry.substring(0, entry.indexOf('=') + 1);
        }
    }
}
