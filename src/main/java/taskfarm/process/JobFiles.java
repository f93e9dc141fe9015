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
    private static final int READ_AND_WRITE_FOR_ALL = 0b110_110_110;
    static final String LOG = "its log";
    private static final String LOG_REMEDY = "make the log and its folder writable, or use -nostdout";

    private static int sharedNowhere = -1;

    private final NativeBlock name;
    private final StoredOutput stored;
    private final StderrPipe pipe;
    private final FileWait wait;
    private final int nowhere;
    private int input = -1;
    private int log = -1;
    private int errorLog = -1;
    private int stderr = -1;
    private @Nullable String logName;
    private @Nullable String errorLogName;

    JobFiles(StderrPipe pipe, FileWait wait) throws StartFailure {
        this.pipe = pipe;
        this.wait = wait;
        nowhere = nowhere();
        name = new NativeBlock(256);
        stored = new StoredOutput();
    }

    /** One descriptor of {@code /dev/null} for the whole JVM, which is never closed. */
    static synchronized int nowhere() throws StartFailure {
        if (sharedNowhere < 0) {
            try (NativeBlock path = new NativeBlock(16)) {
                sharedNowhere = Libc.open(path.holding("/dev/null"), Libc.O_RDWR | Libc.O_CLOEXEC, 0);
                if (sharedNowhere < 0) {
                    throw StartFailure.of("cannot open /dev/null", Libc.errno(), "tell this host's administrator");
                }
            }
        }
        return sharedNowhere;
    }

    /** Opens what is not open yet, so that another try after a passing failure sets no log aside twice. */
    void open(Launch launch, String directory) throws StartFailure {
        Invocation invocation = launch.invocation();
        String stdin = invocation.stdin();
        if (stdin != null && input < 0) {
            input = openInput(PathNames.resolve(directory, stdin));
        }
        String stdout = invocation.log();
        logName = stdout == null ? null : PathNames.resolve(directory, stdout);
        if (logName != null && log < 0) {
            log = openLog(logName, launch);
        }
        CommandTemplate.Stderr mode = invocation.stderr();
        errorLogName = mode == CommandTemplate.Stderr.FILE ? PathNames.resolve(directory, invocation.errorLog()) : null;
        if (errorLogName != null && errorLog < 0) {
            errorLog = openLog(errorLogName, launch);
        }
        int piped = pipe.begin(mode == CommandTemplate.Stderr.INHERIT);
        int file = mode == CommandTemplate.Stderr.MERGE ? log : errorLog;
        stderr = file >= 0 ? file : piped;
    }

    int stdin() {
        return input >= 0 ? input : nowhere;
    }

    int stdout() {
        return log >= 0 ? log : nowhere;
    }

    int stderr() {
        return stderr;
    }

    /** The job has its own copy by now, and a writer of a named pipe must learn when the job has closed that. */
    void releaseInput() {
        input = closed(input);
    }

    /** After exit 0: why a log or one of these other files is not whole; null where nothing is known to be lost. */
    @Nullable
    String loss(List<String> expected) {
        int errno = log < 0 ? 0 : stored.loss(log);
        errno = errno != 0 || errorLog < 0 ? errno : stored.loss(errorLog);
        if (errno != 0) {
            return StoredOutput.reason(LOG, errno);
        }
        for (int i = 0; i < expected.size() && errno == 0; i++) {
            errno = stored.loss(expected.get(i));
        }
        return errno == 0 ? null : StoredOutput.reason(ExpectedFiles.ANY, errno);
    }

    void release() {
        input = closed(input);
        log = closed(log);
        errorLog = closed(errorLog);
    }

    String stdoutTail() {
        return Tail.ofFile(logName);
    }

    String stderrTail() {
        return errorLogName == null ? pipe.tail() : Tail.ofFile(errorLogName);
    }

    @Override
    public void close() {
        release();
        stored.close();
        name.close();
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
            setAside(path, launch.attempt());
        }
        wait.beforeStart(LOG);
        boolean appends = launch.earlierLog() == Launch.EarlierLog.APPEND;
        // An open that outlasts the timeout may return when a later attempt has written the log.
        boolean emptiesLater = !appends && launch.timeout() != null;
        int start = appends ? Libc.O_APPEND : emptiesLater ? 0 : Libc.O_TRUNC;
        int descriptor = openFile(path, Libc.O_WRONLY | Libc.O_CREAT | start);
        if (descriptor < 0) {
            throw unwritableLog();
        }
        if (emptiesLater) {
            try {
                empty(descriptor);
            } catch (StartFailure failure) {
                Libc.close(descriptor);
                throw failure;
            }
        }
        return descriptor;
    }

    /** Like {@code O_TRUNC}, this leaves alone what is no regular file: that gives EINVAL. */
    private void empty(int descriptor) throws StartFailure {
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
        return Libc.open(name.holding(path), flags | Libc.O_CLOEXEC | Libc.O_NOCTTY, READ_AND_WRITE_FOR_ALL);
    }

    /** Identical lines share a log, so another worker may move it, or take the free name, at any moment. */
    private void setAside(String path, int attempt) throws StartFailure {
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

    /** The number after the logs that are kept from this one on. It halves its way there, as there may be thousands. */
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
