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
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;

/**
 * The small files through which a live master is reached from any host, so that a run needs no open port.
 *
 * <p>A request is the file {@code master-M.request-ID}, and its reply {@code master-M.reply-ID}. Both are created
 * atomically. A request counts only if it belongs to the same user as the claim file, so a run folder may sit where a
 * group can write. A request begins with its own name, because such a group could rename another of that user's files.
 *
 * <p>A flag is an empty file that stands for a request without payload or reply. Release 0.1.0 knows only flags, and
 * they can still be made on a full disk.
 */
public final class Mailbox {
    public static final String CANCEL_FLAG = "cancel";
    public static final String JOIN_FLAG = "listen";

    private static final String REQUEST = "request-";
    private static final String REPLY = "reply-";
    private static final String DRAFT = "draft.";
    private static final String CONTACT = "secret";
    private static final String REFUSALS = "refusals";
    private static final int LONGEST_REQUEST = 16 << 20;

    private final RunFolder folder;
    private final int master;
    private final Path refusals;

    /** A request as the master finds it. A flag has its name for an id, and no payload. */
    public record PendingRequest(String id, @Nullable String payload) {}

    /** @param submission see {@link LeaseRecord}; its masters share one list of refusals */
    public Mailbox(RunFolder folder, int master, int submission) {
        this.refusals = submission == 0
                ? folder.fileOf(master, REFUSALS)
                : Raw.path(new SubmissionFiles(folder, submission).name("." + REFUSALS));
        this.folder = folder;
        this.master = master;
    }

    /** Leaves a request, and returns its id. */
    public String post(byte[] payload) throws IOException {
        String id = Long.toHexString(ThreadLocalRandom.current().nextLong());
        publish(REQUEST + id, Raw.bytes(heading(id) + Raw.of(payload)));
        requireRunUser(folder.fileOf(master, REQUEST + id));
        return id;
    }

    public void raise(String flag) throws IOException {
        Path file = folder.fileOf(master, flag);
        if (!Files.exists(file) || !belongsToRunUser(file)) {
            Files.deleteIfExists(file);
            Files.createFile(file);
        }
        requireRunUser(file);
    }

    /** For the master: the owner's requests that have no reply yet, and the flags that are raised. */
    public List<PendingRequest> pending() {
        List<PendingRequest> pending = new ArrayList<>();
        for (String suffix : folder.suffixesOf(master)) {
            try {
                if (suffix.startsWith(REQUEST)) {
                    readRequest(suffix.substring(REQUEST.length())).ifPresent(pending::add);
                } else if ((suffix.equals(CANCEL_FLAG) || suffix.equals(JOIN_FLAG))
                        && belongsToRunUser(folder.fileOf(master, suffix))) {
                    pending.add(new PendingRequest(suffix, null));
                }
            } catch (IOException withdrawn) {
                // Its sender has removed it.
            }
        }
        return pending;
    }

    /** When a file was last made or removed in the run folder, as far as this host knows; 0 where that is unknown. */
    public long lastChange() {
        try {
            return Files.getLastModifiedTime(folder.path()).toMillis();
        } catch (IOException gone) {
            return 0;
        }
    }

    public void reply(String id, byte[] payload) throws IOException {
        publish(REPLY + id, payload);
        Files.deleteIfExists(folder.fileOf(master, REQUEST + id));
    }

    /** For the sender: removes the reply and returns it, once there is one. */
    public Optional<byte[]> takeReply(String id) throws IOException {
        // Listing comes first, because NFS may cache a failed look-up and go on reporting the file as missing.
        if (!folder.suffixesOf(master).contains(REPLY + id)) {
            return Optional.empty();
        }
        Optional<byte[]> reply = readOwn(folder.fileOf(master, REPLY + id));
        Files.deleteIfExists(folder.fileOf(master, REPLY + id));
        return reply;
    }

    /** For a sender that has given up waiting. */
    public void withdraw(String id) throws IOException {
        Files.deleteIfExists(folder.fileOf(master, REQUEST + id));
    }

    public boolean hasContact() {
        return folder.suffixesOf(master).contains(CONTACT);
    }

    /** The file with the run's secret, its port and the launch environment. */
    public Path contact() {
        return folder.fileOf(master, CONTACT);
    }

    public void publishContact(byte[] contents) throws IOException {
        publish(CONTACT, contents);
    }

    /** Empty where the file is missing. One that someone else could have written is refused. */
    public static Optional<byte[]> readOwn(Path file) throws IOException {
        try {
            if (!Files.getOwner(file, NOFOLLOW_LINKS).equals(Files.getOwner(Path.of("/proc/self")))) {
                throw new IOException("it belongs to " + Files.getOwner(file, NOFOLLOW_LINKS));
            }
            return Optional.of(Files.readAllBytes(file));
        } catch (NoSuchFileException missing) {
            return Optional.empty();
        }
    }

    /** The master notes here which of the lines that were appended to the job file it will not take. */
    public void addRefusals(byte[] text) throws IOException {
        Files.write(refusals, text, CREATE, APPEND, NOFOLLOW_LINKS);
    }

    public byte[] refusals() throws IOException {
        try {
            return Lease.exists(refusals) ? Files.readAllBytes(refusals) : new byte[0];
        } catch (NoSuchFileException none) {
            return new byte[0];
        }
    }

    /** Removes this master's files, and those that the one before it left. Replies wait for their senders to take them. */
    public void clear() {
        try {
            for (int number = Math.max(1, master - 1); number <= master; number++) {
                for (String suffix : folder.suffixesOf(number)) {
                    if (suffix.startsWith(REQUEST)
                            || (suffix.startsWith(REPLY) && number < master)
                            || List.of(CONTACT, REFUSALS, CANCEL_FLAG, JOIN_FLAG)
                                    .contains(suffix)) {
                        Files.deleteIfExists(folder.fileOf(number, suffix));
                    }
                }
            }
        } catch (IOException | FarmError e) {
            // They name one master and are harmless once it is gone.
        }
    }

    private Optional<PendingRequest> readRequest(String id) throws IOException {
        Path file = folder.fileOf(master, REQUEST + id);
        if (!belongsToRunUser(file)
                || !Files.isRegularFile(file, NOFOLLOW_LINKS)
                || Files.size(file) > LONGEST_REQUEST) {
            return Optional.empty();
        }
        String text = Raw.of(Files.readAllBytes(file));
        return text.startsWith(heading(id))
                ? Optional.of(new PendingRequest(id, text.substring(heading(id).length())))
                : Optional.empty();
    }

    private String heading(String id) {
        return folder.fileOf(master, REQUEST + id).getFileName() + "\n";
    }

    private void publish(String suffix, byte[] contents) throws IOException {
        publish(folder.fileOf(master, suffix), contents);
    }

    /** Creates the file atomically. No other user can read it at any time. */
    static void publish(Path file, byte[] contents) throws IOException {
        Path draft = file.resolveSibling(DRAFT + file.getFileName());
        Files.deleteIfExists(draft);
        Files.createFile(draft, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        try {
            Files.write(draft, contents, NOFOLLOW_LINKS);
            Files.move(draft, file, ATOMIC_MOVE);
        } catch (IOException full) {
            Files.deleteIfExists(draft);
            throw full;
        }
    }

    private void requireRunUser(Path posted) throws IOException {
        try {
            if (!belongsToRunUser(posted)) {
                Files.deleteIfExists(posted);
                throw new IOException("the run belongs to " + Files.getOwner(folder.claimFile(master)));
            }
        } catch (NoSuchFileException taken) {
            // The master was quick to answer.
        }
    }

    private boolean belongsToRunUser(Path file) throws IOException {
        return Files.getOwner(file, NOFOLLOW_LINKS).equals(Files.getOwner(folder.claimFile(master)));
    }
}
