package taskfarm.journal;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import taskfarm.job.Raw;

/**
 * A process, named so that a reused pid, a reboot or a container with the same host name can't be mistaken for it.
 *
 * @param pidSpace the kernel's boot and the pid namespace, with the user, since others' processes may be hidden
 * @param started the start time, in ticks since boot
 */
record ProcessIdentity(String pidSpace, long pid, String started) {
    private static final int START_TIME_AFTER_NAME = 19;

    static ProcessIdentity current() throws IOException {
        String space = read("/proc/sys/kernel/random/boot_id").strip() + " "
                + Files.readSymbolicLink(Path.of("/proc/self/ns/pid")) + " " + System.getProperty("user.name");
        long pid = Long.parseLong(Files.readSymbolicLink(Path.of("/proc/self")).toString());
        return new ProcessIdentity(space, pid, startOf(pid));
    }

    /** Meaningful only within its own pid space. */
    boolean isAlive() {
        try {
            return startOf(pid).equals(started);
        } catch (IOException gone) {
            return false;
        }
    }

    private static String startOf(long pid) throws IOException {
        String stat = read("/proc/" + pid + "/stat");
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return fields[0].equals("Z") ? "" : fields[START_TIME_AFTER_NAME];
    }

    private static String read(String file) throws IOException {
        try (InputStream in = new FileInputStream(file)) {
            return Raw.of(in.readNBytes(4096));
        }
    }
}
