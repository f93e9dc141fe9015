package taskfarm.process;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import taskfarm.os.Raw;

/** Starts one worker's jobs: in their directory, on their CPUs, with their variables and the worker's mark. */
final class Starter implements AutoCloseable {
    static final String PROGRAM = "its program";
    private static final int CLONE_FS = 0x200;
    private static final int X_OK = 1;
    private static final int PATH_MAX = 4096;
    private static final String PWD = "PWD=";

    /** Who enters the job's directory, best first. */
    private enum Entry {
        THIS_THREAD,
        NEW_PROCESS,
        SHELL
    }

    private final Entry entry = chooseEntry();
    private final NativeBlock path = new NativeBlock(256);
    private final NativeBlock pwd = new NativeBlock(PWD.length() + PATH_MAX);
    private final Affinity affinity = new Affinity();
    private final Spawner spawner;
    private final Mark mark;
    private final FileWait wait;

    Starter(List<String> environment, Mark mark, FileWait wait) {
        List<String> inherited = new ArrayList<>();
        for (String variable : mark.addTo(environment)) {
            if (!variable.startsWith(PWD)) {
                inherited.add(variable);
            }
        }
        this.spawner = Spawner.ofJobs(inherited, pwd.holding(PWD));
        this.mark = mark;
        this.wait = wait;
    }

    void enter(String directory) throws StartFailure {
        int result = entry == Entry.THIS_THREAD
                ? Libc.chdir(path.holding(directory))
                : Libc.access(path.holding(directory + "/."), X_OK);
        if (result != 0) {
            throw StartFailure.ofDirectory(Libc.errno());
        }
    }

    /** The id of the new process. The directory has been {@linkplain #enter entered}. */
    int start(Launch launch, String directory, JobFiles files) throws StartFailure {
        List<String> argv = launch.invocation().argv();
        for (int i = 0; i < argv.size(); i++) {
            if (argv.get(i).indexOf(0) >= 0) {
                throw StartFailure.of("an argument holds a NUL byte", 0, "remove it");
            }
        }
        String program = argv.get(0);
        List<String> variables = launch.variables();
        setPwd(directory);
        long actions = spawner.prepare(
                files.stdin(), files.stdout(), files.stderr(), entry == Entry.NEW_PROCESS ? directory : null);
        spawner.setCommand(entry == Entry.SHELL ? throughShell(directory, argv) : argv, variables);
        int pid = spawn(actions, launch.cpus());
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

    /** Without links, dots and spare slashes, as the original's shell sets {@code PWD}. */
    private void setPwd(String directory) {
        if (entry != Entry.THIS_THREAD || Libc.getcwd(pwd.address() + PWD.length(), PATH_MAX) == 0) {
            String physical = physical(directory);
            // The directory was entered, so its name as typed fits, and the block never moves.
            pwd.holding(PWD + (physical.length() < PATH_MAX ? physical : directory));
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
            wait.beforeStart(PROGRAM); // any step up to here may have held this thread until it was given up
            return spawner.spawn(actions);
        } finally {
            mark.takeOffJvm();
            affinity.release();
        }
    }

    private List<String> throughShell(String directory, List<String> argv) throws StartFailure {
        int errno = Libc.access(path.holding(argv.get(0)), X_OK) == 0 ? 0 : Libc.errno();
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

    private static Entry chooseEntry() {
        if (Feature.UNSHARE.allowed() && Libc.unshare(CLONE_FS) == 0) {
            return Entry.THIS_THREAD;
        }
        return FileActions.canChangeDirectory() ? Entry.NEW_PROCESS : Entry.SHELL;
    }
}
