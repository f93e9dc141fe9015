package taskfarm.joblist;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Optional;
import taskfarm.os.Raw;
import taskfarm.os.Shell;

/** Whoever can write a live run's job file can run commands as its user, so nobody else may be able to. */
public final class JobFilePermissions {
    private JobFilePermissions() {}

    /** Why this user's run takes no lines from the file, with the remedy. An ACL's mask shows in the group's bits. */
    public static Optional<String> whyUnsafe(Path file) throws IOException {
        PosixFileAttributes attributes = Files.readAttributes(file, PosixFileAttributes.class);
        if (!attributes.owner().equals(Files.getOwner(Path.of("/proc/self")))) {
            return Optional.of("the job file belongs to " + attributes.owner()
                    + ", and a live run takes lines only from its own user's file; use a copy of your own");
        }
        if (attributes.permissions().contains(PosixFilePermission.GROUP_WRITE)
                || attributes.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
            return Optional.of("others can write the job file, and a live run takes lines only from one that no one"
                    + " but its owner can write; run `chmod go-w " + Shell.quote(Raw.of(file)) + "`");
        }
        return Optional.empty();
    }
}
