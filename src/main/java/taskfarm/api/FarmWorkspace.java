package taskfarm.api;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import taskfarm.os.FarmError;
import taskfarm.os.Folders;
import taskfarm.os.Raw;
import taskfarm.workflow.submit.RunLauncher;

/** What a farm's runs share: the distribution, the private folder and this host's workers. */
final class FarmWorkspace {
    static final String PREFIX = "scheduler-calls-";

    final Semaphore freeWorkers;
    private final FarmSettings settings;
    private final Path home = findHome();
    private final Path folder;
    private final AtomicInteger runCount = new AtomicInteger();

    FarmWorkspace(FarmSettings settings) {
        this.settings = settings;
        this.freeWorkers = new Semaphore(settings.workerLimit());
        try {
            this.folder = Files.createTempDirectory(
                    settings.parentFolder(),
                    PREFIX,
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (IOException e) {
            throw new UncheckedIOException(
                    settings.parentFolder() + ": can't make a private folder there (" + FarmError.reason(e)
                            + "); choose another with folder()",
                    e);
        }
    }

    RunWorkspace newRunWorkspace() throws IOException {
        return new RunWorkspace(settings, this, Files.createDirectory(folder.resolve("" + runCount.incrementAndGet())));
    }

    RunLauncher launcher(Path directory, List<String> words, List<String> arguments) {
        return new RunLauncher(
                Raw.of(home), environment(), Raw.of(directory), StackedCalls.JOB_FILE, null, words, arguments);
    }

    /** What a folder of this farm is called on a remote host. */
    String remoteName(Path runFolder) {
        return folder.getFileName() + "-" + runFolder.getFileName();
    }

    synchronized void close() {
        remove(folder, settings.messages());
    }

    /** Whether the file exists. One that this user didn't write is an error, as it would be deserialized. */
    static boolean isOwnFile(Path file) throws IOException {
        if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            return false;
        }
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                || !Files.getOwner(file).equals(Files.getOwner(Path.of("/proc/self")))) {
            throw new IOException(file + " is a link or another user's, so it is not read; choose another folder()");
        }
        return true;
    }

    static void remove(Path tree, Messages messages) {
        try {
            Folders.delete(tree);
        } catch (IOException e) {
            messages.warn(tree + " can't be removed (" + e + "); remove it by hand");
        }
    }

    /**
     * This process's environment, with JAVA_HOME set so that the farm uses this JVM, which may not be the one on PATH.
     */
    private static Map<String, String> environment() {
        Map<String, String> environment = new HashMap<>();
        System.getenv().forEach((name, value) -> environment.put(Raw.fromText(name), Raw.fromText(value)));
        environment.put("JAVA_HOME", Raw.of(Path.of(System.getProperty("java.home"))));
        return environment;
    }

    private static Path findHome() {
        String named = System.getProperty("scheduler.home");
        Path home = named != null
                ? Path.of(named).toAbsolutePath()
                : ClassPath.locationOf(FarmWorkspace.class)
                        .map(FarmWorkspace::aboveLib)
                        .orElse(Path.of("/"));
        if (!Files.isExecutable(home.resolve("bin/scheduler")) || !Files.exists(home.resolve("lib/scheduler.jar"))) {
            throw new IllegalStateException("there is no distribution of Scheduler in " + home + "; put its own"
                    + " lib/scheduler.jar on the class path, or name it with -Dscheduler.home=DIR");
        }
        return home;
    }

    private static Path aboveLib(Path jar) {
        return jar.resolve("../..").normalize();
    }
}
