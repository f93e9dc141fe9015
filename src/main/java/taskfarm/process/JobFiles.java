package taskfarm.process;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Invocation;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;

/** Opens the stdin, stdout and stderr of one worker's jobs, and keeps the logs open until the attempt is judged. */
final class JobFiles implements AutoCloseable {
    static final String LOG = "its log";
    private static final String LOG_REMEDY = "make the log and its folder writable, or use -nostdout";

    private static int sharedDevNull = -1;

    private final NativeBlock name;
    private final WriteErrorCheck writeErrors;
    private final OutputPipe pipe;
    private final FileWait wait;
    private final int devNull;
    private int input = -1;
    private int log = -1;
    private int errorLog = -1;
    private int stderr = -1;
    private int pipeReport = -1;
    private @Nullable OutputPipe stdoutPipe;
    private @Nullable PackedOutput packed;
    private int stdout = -1;
    private @Nullable String logName;
    private @Nullable String errorLogName;

    JobFiles(OutputPipe pipe, FileWait wait) throws StartFailure {
        this.pipe = pipe;
        this.wait = wait;
        devNull = devNull();
        name = new NativeBlock(256);
        writeErrors = new WriteErrorCheck();
    }

    /** One descriptor of {@code /dev/null} for the whole JVM, which is never closed. */
    static synchronized int devNull() throws StartFailure {
        if (sharedDevNull < 0) {
            try (NativeBlock path = new NativeBlock(16)) {
                sharedDevNull = Libc.open(path.putString("/dev/null"), Libc.O_RDWR | Libc.O_CLOEXEC, 0);
                if (sharedDevNull < 0) {
                    throw StartFailure.of("cannot open /dev/null", Libc.errno(), "tell this host's administrator");
                }
            }
        }
        return sharedDevNull;
    }

    /** Skips files that are already open, so that a retry after a transient failure doesn't rotate a log twice. */
    void open(Launch launch, String directory) throws StartFailure {
        Invocation invocation = launch.invocation();
        String stdin = invocation.stdin();
        if (stdin != null && input < 0) {
            input = openInput(PathNames.resolve(directory, stdin));
        }
        logName = resolved(directory, invocation.log());
        if (logName != null && log < 0) {
            log = openLog(logName, launch);
        }
        CommandTemplate.Stderr mode = invocation.stderr();
        errorLogName = resolved(directory, invocation.errorLog());
        if (errorLogName != null && errorLog < 0) {
            errorLog = openLog(errorLogName, launch);
        }
        LogPack pack = launch.pack();
        packed = pack == null ? null : new PackedOutput(pack, launch, wait);
        stdout = log;
        if (packed != null && invocation.packsStdout()) {
            stdoutPipe = stdoutPipe == null ? new OutputPipe(unused -> {}) : stdoutPipe;
            stdout = stdoutPipe.begin(false, packed.stdout);
        }
        int piped = pipe.begin(
                mode == CommandTemplate.Stderr.INHERIT,
                packed != null && invocation.packsStderr() ? packed.stderr : null);
        int file = mode == CommandTemplate.Stderr.MERGE ? stdout : errorLog;
        stderr = file >= 0 ? file : piped;
    }

    int stdin() {
        return input >= 0 ? input : devNull;
    }

    int stdout() {
        return stdout >= 0 ? stdout : devNull;
    }

    /** Null unless the attempt's output goes into a pack. */
    @Nullable
    PackedOutput packed() {
        return packed;
    }

    /** Null unless stdout goes into a pack. A run packs the logs of all of its jobs, or of none. */
    @Nullable
    OutputPipe stdoutPipe() {
        return stdoutPipe;
    }

    int stderr() {
        return stderr;
    }

    /**
     * The name of a pipe that a job's shell writes to where it has hidden a failure. The job opens it through this JVM's
     * {@code /proc} entry, and so inherits no further descriptor.
     */
    String openPipeReport() throws StartFailure {
        if (pipeReport < 0) {
            if (Libc.pipe2(name.address(), Libc.O_CLOEXEC | Libc.O_NONBLOCK) != 0) {
                throw StartFailure.of("cannot make a pipe", Libc.errno(), "use fewer workers");
            }
            pipeReport = name.bytes().getInt(0);
            Libc.close(name.bytes().getInt(Integer.BYTES));
        }
        return "/proc/" + Libc.getpid() + "/fd/" + pipeReport;
    }

    boolean hasPipeReport() {
        return pipeReport >= 0 && Libc.read(pipeReport, name.address(), 1) > 0;
    }

    /** Closes our copy of stdin after the spawn, so that a named pipe's writer notices when the job closes its own. */
    void releaseInput() {
        input = closed(input);
    }

    /** After exit 0, returns why a log or an expected file was not stored whole, or null if no loss is known. */
    @Nullable
    String writeError(List<String> expected) {
        int errno = log < 0 ? 0 : writeErrors.writeError(log);
        errno = errno != 0 || errorLog < 0 ? errno : writeErrors.writeError(errorLog);
        if (errno != 0) {
            return WriteErrorCheck.reason(LOG, errno);
        }
        for (String file : expected) {
            errno = writeErrors.writeError(file);
            if (errno != 0) {
                return WriteErrorCheck.reason(ExpectedFiles.ANY, errno) + ": `" + file + "`";
            }
        }
        return null;
    }

    void release() {
        pipeReport = closed(pipeReport);
        input = closed(input);
        log = closed(log);
        errorLog = closed(errorLog);
    }

    String stdoutTail() {
        return stdoutPipe == null ? OutputTail.ofFile(logName) : stdoutPipe.tail();
    }

    String stderrTail() {
        return errorLogName == null ? pipe.tail() : OutputTail.ofFile(errorLogName);
    }

    @Override
    public void close() {
        release();
        writeErrors.close();
        if (stdoutPipe != null) {
            stdoutPipe.close();
        }
        name.close();
    }

    private static @Nullable String resolved(String directory, @Nullable String file) {
        return file == null ? null : PathNames.resolve(directory, file);
    }

    private int openInput(String path) throws StartFailure {
        wait.beforeStart("the file for stdin");
        if (Files.isDirectory(Raw.path(path))) {
            throw StartFailure.of("the file for stdin is a directory", 0, "name a file, or run without --stdin");
        }
        int descriptor = openFile(path, Libc.O_RDONLY);
        if (descriptor < 0) {
            throw StartFailure.of("cannot read the file for stdin", Libc.errno(), "check its name and permissions");
        }
        return descriptor;
    }

    private int openLog(String path, Launch launch) throws StartFailure {
        if (launch.earlierLog() == Launch.EarlierLog.KEEP) {
            rotateLog(path, launch.attempt());
        }
        wait.beforeStart(LOG);
        boolean appends = launch.earlierLog() == Launch.EarlierLog.APPEND;
        // No O_TRUNC under a timeout: a stuck open could return late, and empty the log of a later attempt.
        boolean truncatesLater = !appends && launch.timeout() != null;
        int start = appends ? Libc.O_APPEND : truncatesLater ? 0 : Libc.O_TRUNC;
        int descriptor = openFile(path, Libc.O_WRONLY | Libc.O_CREAT | start);
        if (descriptor < 0) {
            throw unwritableLog();
        }
        if (truncatesLater) {
            try {
                truncate(descriptor);
            } catch (StartFailure failure) {
                Libc.close(descriptor);
                throw failure;
            }
        }
        return descriptor;
    }

    /** Like {@code O_TRUNC}, this ignores anything but a regular file, for which {@code ftruncate} gives EINVAL. */
    private void truncate(int descriptor) throws StartFailure {
        long size = Libc.lseek(descriptor, 0, Libc.SEEK_END);
        wait.beforeStart(LOG);
        if (size != 0 && Libc.ftruncate(descriptor, 0) != 0 && Libc.errno() != Libc.EINVAL) {
            throw unwritableLog();
        }
        if (size > 0 && Libc.lseek(descriptor, 0, Libc.SEEK_SET) != 0) {
            throw unwritableLog();
        }
    }

    private static StartFailure unwritableLog() {
        return StartFailure.of("cannot write the log", Libc.errno(), LOG_REMEDY);
    }

    private int openFile(String path, int flags) {
        return Libc.open(name.putString(path), flags | Libc.O_CLOEXEC | Libc.O_NOCTTY, Libc.READ_AND_WRITE_FOR_ALL);
    }

    /**
     * Renames an earlier log to {@code LOG.N}. Identical lines of the job file share a log, so another worker may move
     * it, or take the free name, at any moment.
     */
    private void rotateLog(String path, int attempt) throws StartFailure {
        wait.beforeStart(LOG);
        Path earlier = Raw.path(path);
        while (Files.isRegularFile(earlier)) {
            Path kept = Raw.path(path + "." + freeNumber(path, Math.max(1, attempt - 1)));
            wait.beforeStart(LOG);
            try {
                Files.move(earlier, kept);
                return;
            } catch (IOException failure) {
                if (failure instanceof NoSuchFileException) {
                    return;
                } else if (!(failure instanceof FileAlreadyExistsException) || !isTaken(kept)) {
                    throw StartFailure.of("cannot keep the earlier log: " + FarmError.reason(failure), 0, LOG_REMEDY);
                }
            }
        }
    }

    /** Finds an unused N for {@code LOG.N}, from {@code first} on. It bisects, as there may be thousands of logs. */
    private static int freeNumber(String path, int first) {
        int taken = first - 1;
        int free = first;
        while (isTaken(Raw.path(path + "." + free))) {
            taken = free;
            free += free - first + 1;
        }
        while (free - taken > 1) {
            int middle = taken + (free - taken) / 2;
            if (isTaken(Raw.path(path + "." + middle))) {
                taken = middle;
            } else {
                free = middle;
            }
        }
        return free;
    }

    private static boolean isTaken(Path name) {
        return Files.exists(name, LinkOption.NOFOLLOW_LINKS);
    }

    private static int closed(int descriptor) {
        if (descriptor >= 0) {
            Libc.close(descriptor);
        }
        return -1;
    }
}
