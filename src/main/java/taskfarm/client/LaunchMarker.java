package taskfarm.client;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import taskfarm.journal.RunFolder;
import taskfarm.os.PathNames;
import taskfarm.os.ProcFiles;
import taskfarm.os.ProcessStatus;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;

/**
 * Tells other commands on this host of a run that has been launched, but holds no lease yet. After {@code scheduler
 * jobs.txt ... &}, a script's next command can easily be up before that.
 *
 * <p>The launcher makes an empty file in {@code /dev/shm}, named after its user, host and process, before the JVM starts.
 * The JVM writes the run folder's name into it as soon as it knows that, and removes it once it holds the lease or turns
 * out to be no run. Without a writable {@code /dev/shm}, a run is unknown until it holds the lease.
 */
public final class LaunchMarker {
    static final Duration LONGEST_START = Duration.ofSeconds(30);
    /** A start, and the default lease of a master that crashed. */
    static final Duration LONGEST_TAKEOVER = LONGEST_START.plusMinutes(2);

    private static final String FOLDER = "/dev/shm/";

    private final Path file;
    private final long pid;

    private LaunchMarker(long pid) {
        this.pid = pid;
        this.file = Raw.path(FOLDER + prefix() + pid);
    }

    /** This process is about to take the lease of this folder. */
    public static void announce(RunFolder folder) {
        Path own = new LaunchMarker(ThisProcess.pid()).file;
        try {
            Files.write(
                    own,
                    Raw.bytes(nameOf(folder)),
                    StandardOpenOption.WRITE,
                    StandardOpenOption.TRUNCATE_EXISTING,
                    LinkOption.NOFOLLOW_LINKS);
        } catch (IOException none) {
            // This JVM was not started by the launcher.
        }
    }

    /** This process holds its lease, or will take none. */
    public static void remove() {
        new LaunchMarker(ThisProcess.pid()).delete();
    }

    /** The markers of this user's other processes on this host. */
    static List<LaunchMarker> others() {
        List<LaunchMarker> markers = new ArrayList<>();
        for (int pid : ProcFiles.numbered(FOLDER, prefix())) {
            if (pid != ThisProcess.pid()) {
                markers.add(new LaunchMarker(pid));
            }
        }
        return markers;
    }

    /** Whether its process may yet take the lease of this folder. The marker of one that was killed is removed. */
    boolean mayStart(RunFolder folder, Duration longestStart) {
        try {
            PosixFileAttributes marker =
                    Files.readAttributes(file, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            if (!marker.isRegularFile() || !marker.owner().equals(Files.getOwner(Path.of("/proc/self")))) {
                return false;
            }
            ProcessStatus process = ProcessStatus.of((int) pid);
            if (process == null || process.hasEnded()) {
                delete();
                return false;
            }
            String named = Raw.of(Files.readAllBytes(file));
            return (!named.endsWith("\n") || named.equals(nameOf(folder)))
                    && marker.lastModifiedTime().toInstant().plus(longestStart).isAfter(Instant.now());
        } catch (IOException removed) {
            return false;
        }
    }

    private void delete() {
        try {
            Files.deleteIfExists(file);
        } catch (IOException anothers) {
            // Then nobody believes it.
        }
    }

    private static String nameOf(RunFolder folder) {
        return PathNames.normalize(folder.name()) + "\n";
    }

    /** The same as in {@code libexec/jvm.sh}. */
    private static String prefix() {
        long user = ProcFiles.number(ProcFiles.read("/proc/self/status"), "Uid", 10);
        return ".scheduler-" + user + "-" + ThisProcess.hostName() + "-";
    }
}
