package taskfarm.os;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A process, named so that a reused pid, a reboot or a container with the same host name can't be mistaken for it.
 *
 * @param pidSpace the kernel's boot and the pid namespace, with the user, since others' processes may be hidden
 * @param started the start time, in ticks since boot
 */
public record ProcessIdentity(String pidSpace, long pid, String started) {
    private static final int STATE = 0;
    private static final int START_TIME = 19;

    public static ProcessIdentity current() throws IOException {
        String space = ProcFiles.read("/proc/sys/kernel/random/boot_id").strip() + " "
                + Files.readSymbolicLink(Path.of("/proc/self/ns/pid")) + " " + System.getProperty("user.name");
        long pid = ThisProcess.pid();
        return new ProcessIdentity(space, pid, ProcFiles.statFields(pid).get(START_TIME));
    }

    /** Whether this process can look it up in {@code /proc}. The other methods mean nothing otherwise. */
    public boolean isVisible() throws IOException {
        return pidSpace.equals(current().pidSpace);
    }

    public boolean isAlive() {
        return !state().equals("Z");
    }

    /** As by Ctrl-Z, or by a batch system that suspends its job. */
    public boolean isStopped() {
        return state().equals("T");
    }

    /** The kernel's letter for it. A process that is gone counts as a zombie. */
    private String state() {
        List<String> fields = ProcFiles.statFields(pid);
        return fields.size() > START_TIME && fields.get(START_TIME).equals(started) ? fields.get(STATE) : "Z";
    }
}
