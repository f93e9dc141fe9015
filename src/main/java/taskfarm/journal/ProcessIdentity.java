package taskfarm.journal;

import java.io.IOException;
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
    static ProcessIdentity current() throws IOException {
        String boot = Raw.of(Files.readAllBytes(Path.of("/proc/sys/kernel/random/boot_id")));
        String space = boot.strip() + " " + Files.readSymbolicLink(Path.of("/proc/self/ns/pid")) + " "
                + System.getProperty("user.name");
        ProcEntry self = ProcEntry.self();
        return new ProcessIdentity(space, self.pid(), Long.toString(self.started()));
    }

    /** Meaningful only within its own pid space. */
    boolean isAlive() {
        try {
            ProcEntry now = ProcEntry.of(pid);
            return !now.zombie() && Long.toString(now.started()).equals(started);
        } catch (IOException gone) {
            return false;
        }
    }
}
