package taskfarm.journal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;

/**
 * The small files through which a live master is reached from any host. They spare a run on one host an open socket.
 * Only a file that belongs to the claim's owner counts, so a run folder may sit where a group can write.
 */
public final class Mailbox {
    private static final String CONTACT = "secret";
    private static final String REFUSALS = "refusals";

    private final RunFolder folder;
    private final int master;

    /** What can be asked of a master. */
    public enum Request {
        CANCEL("cancel"),
        /** Open a port and publish the contact file. */
        LISTEN("listen");

        private final String kind;

        Request(String kind) {
            this.kind = kind;
        }
    }

    Mailbox(RunFolder folder, int master) {
        this.folder = folder;
        this.master = master;
    }

    public void post(Request request) throws IOException {
        Path file = folder.fileOf(master, request.kind);
        if (!holds(request)) {
            Files.deleteIfExists(file);
            Files.createFile(file);
        }
        if (!isOwners(file)) {
            Files.deleteIfExists(file);
            throw new IOException("the run belongs to " + Files.getOwner(folder.fileOf(master, Claim.KIND)));
        }
    }

    public boolean holds(Request request) {
        Path file = folder.fileOf(master, request.kind);
        try {
            return Files.exists(file) && isOwners(file);
        } catch (IOException gone) {
            return false;
        }
    }

    /** The file with the run's secret, its port and the launch environment. */
    public Path contact() {
        return folder.fileOf(master, CONTACT);
    }

    /** It appears whole, and is never readable by anyone else. */
    public void publishContact(byte[] contents) throws IOException {
        Path draft = folder.fileOf(master, "draft." + CONTACT);
        Files.deleteIfExists(draft);
        Files.createFile(draft, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        Files.write(draft, contents, NOFOLLOW_LINKS);
        Files.move(draft, contact(), ATOMIC_MOVE);
    }

    /** Empty where the master isn't listening. A file that someone else could have written is refused. */
    public static Optional<byte[]> readContact(Path contact) throws IOException {
        try {
            if (!Files.getOwner(contact, NOFOLLOW_LINKS).equals(Files.getOwner(Path.of("/proc/self")))) {
                throw new IOException("it belongs to " + Files.getOwner(contact, NOFOLLOW_LINKS));
            }
            return Optional.of(Files.readAllBytes(contact));
        } catch (NoSuchFileException missing) {
            return Optional.empty();
        }
    }

    /** The master notes here which of the lines that were appended to the job file it will not take. */
    public void addRefusals(byte[] text) throws IOException {
        Files.write(folder.fileOf(master, REFUSALS), text, CREATE, APPEND, NOFOLLOW_LINKS);
    }

    public byte[] refusals() throws IOException {
        try {
            return Files.readAllBytes(folder.fileOf(master, REFUSALS));
        } catch (NoSuchFileException none) {
            return new byte[0];
        }
    }

    /** Removes this master's files, and those that a crashed one before it left. */
    public void clear() {
        try {
            for (int number = Math.max(1, master - 1); number <= master; number++) {
                Files.deleteIfExists(folder.fileOf(number, CONTACT));
                Files.deleteIfExists(folder.fileOf(number, REFUSALS));
                for (Request request : Request.values()) {
                    Files.deleteIfExists(folder.fileOf(number, request.kind));
                }
            }
        } catch (IOException e) {
            // They name one master and are harmless once it is gone.
        }
    }

    private boolean isOwners(Path file) throws IOException {
        return Files.getOwner(file, NOFOLLOW_LINKS).equals(Files.getOwner(folder.fileOf(master, Claim.KIND)));
    }
}
