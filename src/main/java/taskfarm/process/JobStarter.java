package taskfarm.process;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Invocation;
import taskfarm.os.Raw;

/** Starts one worker's jobs: in their directory, on their CPUs, with their variables and the worker's mark. */
final class JobStarter implements AutoCloseable {
    static final String PROGRAM = "its program";
    private static final int CLONE_FS = 0x200;
    private static final int X_OK = 1;
    private static final int PATH_MAX = 4096;
    private static final String PWD = "PWD=";

    /** Who changes to the job's directory, in order of preference. */
    private enum ChdirBy {
        THIS_THREAD,
        NEW_PROCESS,
        SHELL
    }

    private final ChdirBy chdirBy = chooseChdirBy();
    private final NativeBlock path = new NativeBlock(256);
    private final NativeBlock pwd = new NativeBlock(PWD.length() + PATH_MAX);
    private final Affinity affinity = new Affinity();
    private final Spawner spawner;
    private final WorkerMark mark;
    private final FileWait wait;
    private final List<String> environment;
    private @Nullable PlainCommands plainCommands;

    JobStarter(List<String> environment, WorkerMark mark, FileWait wait) {
        List<String> inherited = new ArrayList<>();
        for (String variable : mark.addTo(environment)) {
            if (!variable.startsWith(PWD)) {
                inherited.add(variable);
            }
        }
        this.spawner = Spawner.ofJobs(inherited, pwd.putString(PWD));
        this.mark = mark;
        this.wait = wait;
        this.environment = environment;
    }

    void enter(String directory) throws StartFailure {
        int result = chdirBy == ChdirBy.THIS_THREAD
                ? Libc.chdir(path.putString(directory))
                : Libc.access(path.putString(directory + "/."), X_OK);
        if (result != 0) {
            throw StartFailure.ofDirectory(Libc.errno());
        }
    }

    /** The id of the new process. The directory has been {@linkplain #enter entered}. */
    int start(Launch launch, String directory, JobFiles files) throws StartFailure {
        Invocation job = launch.invocation();
        List<String> argv = job.hasPipe() ? job.argvReportingTo(files.openPipeReport()) : job.argv();
        for (int i = 0; i < argv.size(); i++) {
            if (argv.get(i).indexOf(0) >= 0) {
                throw StartFailure.of("an argument holds a NUL byte", 0, "remove it");
            }
        }
        String program = argv.get(0);
        List<String> variables = launch.variables();
        setPwd(directory);
        long actions = spawner.prepare(
                files.stdin(), files.stdout(), files.stderr(), chdirBy == ChdirBy.NEW_PROCESS ? directory : null);
        int pid = chdirBy == ChdirBy.SHELL || job.bareCommand().isEmpty() ? -1 : startWithoutBash(launch, actions);
        if (pid < 0) {
            spawner.setCommand(chdirBy == ChdirBy.SHELL ? throughShell(directory, argv) : argv, variables);
            pid = spawn(actions, launch.cpus());
        }
        if (pid == -Libc.ENOEXEC && StartDiagnosis.isPlainScript(program)) {
            spawner.setCommand(joined(List.of("/bin/sh"), argv), variables);
            pid = spawn(actions, launch.cpus());
        }
        if (pid < 0) {
            throw StartFailure.ofProgram(program, -pid);
        }
        return pid;
    }

    @Override
    public void close() {
        path.close();
        pwd.close();
        affinity.close();
        spawner.close();
    }

    /** Returns a negative number where that can't be done. */
    private int startWithoutBash(Launch launch, long actions) throws StartFailure {
        if (plainCommands == null) {
            plainCommands = new PlainCommands(environment, file -> Libc.access(path.putString(file), X_OK) == 0);
        }
        PlainCommands.Direct direct = plainCommands.find(launch.invocation().bareCommand());
        if (direct == null) {
            return -1;
        }
        spawner.setCommand(
                direct.program(), direct.argv(), joined(launch.variables(), List.of("_=" + direct.program())));
        return spawn(actions, launch.cpus());
    }

    /** Sets {@code PWD} without symbolic links, dots and spare slashes, as the shell of NCSA's Scheduler does. */
    private void setPwd(String directory) {
        if (chdirBy != ChdirBy.THIS_THREAD || Libc.getcwd(pwd.address() + PWD.length(), PATH_MAX) == 0) {
            String physical = physical(directory);
            // The directory was entered, so its name as typed fits, and the block never moves.
            pwd.putString(PWD + (physical.length() < PATH_MAX ? physical : directory));
        }
    }

    private static String physical(String directory) {
        try {
            return Raw.of(Raw.path(directory).toRealPath());
        } catch (IOException removedMeanwhile) {
            return directory;
        }
    }

    private int spawn(long actions, List<Integer> cpus) throws StartFailure {
        affinity.bind(cpus);
        mark.putOnJvm();
        try {
            wait.beforeStart(PROGRAM); // throws if this thread got stuck in an earlier step and was abandoned
            return spawner.spawn(actions);
        } finally {
            mark.takeOffJvm();
            affinity.release();
        }
    }

    private List<String> throughShell(String directory, List<String> argv) throws StartFailure {
        int errno = Libc.access(path.putString(argv.get(0)), X_OK) == 0 ? 0 : Libc.errno();
        if (StartDiagnosis.of(argv.get(0)).isPresent()) {
            throw StartFailure.ofProgram(argv.get(0), errno);
        }
        return joined(List.of("/bin/bash", "--posix", "-c", "cd -P -- \"$0\" && exec \"$@\"", directory), argv);
    }

    private static List<String> joined(List<String> first, List<String> second) {
        List<String> words = new ArrayList<>(first);
        words.addAll(second);
        return words;
    }

    private static ChdirBy chooseChdirBy() {
        if (SystemFeature.UNSHARE.allowed() && Libc.unshare(CLONE_FS) == 0) {
            return ChdirBy.THIS_THREAD;
        }
        return FileActions.canChangeDirectory() ? ChdirBy.NEW_PROCESS : ChdirBy.SHELL;
    }

    /** Binds this thread to a job's CPUs during the spawn. The job inherits that, from its first instruction. */
    private static final class Affinity implements AutoCloseable {
        private static final int MASK_BYTES = 1024;

        private final NativeBlock masks = new NativeBlock(2 * MASK_BYTES);
        private boolean bound;

        void bind(List<Integer> cpus) throws StartFailure {
            if (cpus.isEmpty()) {
                return;
            }
            BitSet wanted = new BitSet();
            for (int cpu : cpus) {
                wanted.set(cpu);
            }
            masks.bytes().put(MASK_BYTES, new byte[MASK_BYTES]).put(MASK_BYTES, wanted.toByteArray());
            bound = Libc.schedGetaffinity(0, MASK_BYTES, masks.address()) == 0
                    && Libc.schedSetaffinity(0, MASK_BYTES, masks.address() + MASK_BYTES) == 0;
            if (!bound) {
                throw StartFailure.of("cannot bind the job to its cores", Libc.errno(), "run without --pin");
            }
        }

        void release() {
            if (bound) {
                Libc.schedSetaffinity(0, MASK_BYTES, masks.address());
                bound = false;
            }
        }

        @Override
        public void close() {
            masks.close();
        }
    }
}
