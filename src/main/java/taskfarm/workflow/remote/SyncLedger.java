package taskfarm.workflow.remote;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import taskfarm.journal.JsonFiles;
import taskfarm.os.Hashes;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.workflow.submit.FileTrees;

/**
 * Records the size and time that each file of a tree had when it was last the same here and on one remote. Comparing
 * against that shows a change on either side, without trusting the two clocks to agree. A file is an input while it is
 * in {@code sown}. The components are the fields of a stored JSON file.
 */
record SyncLedger(String remote, Map<String, FileStamp> sown, Map<String, FileStamp> fetched) {
    SyncLedger {
        sown = new TreeMap<>(sown);
        fetched = new TreeMap<>(fetched);
    }

    /**
     * Runs the work on the ledger under a lock, and stores the ledger afterwards, even where the work fails half-way.
     */
    static synchronized <T> T use(String tree, String remote, Function<SyncLedger, T> work) {
        String file = file(tree, remote);
        String lock = tree + "/" + FileTrees.OWN_FOLDER + "/lock";
        try {
            Files.createDirectories(Raw.path(PathNames.parent(lock)));
            try (FileChannel channel =
                    FileChannel.open(Raw.path(lock), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                lockIfPossible(channel);
                SyncLedger ledger =
                        JsonFiles.read(file, SyncLedger.class).orElse(new SyncLedger(remote, Map.of(), Map.of()));
                try {
                    return work.apply(ledger);
                } finally {
                    JsonFiles.write(file, ledger);
                }
            }
        } catch (IOException e) {
            throw JsonFiles.unwritable(lock, e);
        }
    }

    /** Tells the remotes of a tree apart in file names. */
    static String key(String remote) {
        return Long.toUnsignedString(Hashes.of(0, remote), 36);
    }

    Optional<FileStamp> lastSynced(String name) {
        return Optional.ofNullable(sown.getOrDefault(name, fetched.get(name)));
    }

    void recordSown(String name, FileStamp stamp) {
        fetched.remove(name);
        sown.put(name, stamp);
    }

    void recordFetched(String name, FileStamp stamp) {
        sown.remove(name);
        fetched.put(name, stamp);
    }

    /** Records that both sides have this version. Unless it was sown, it may be an output that was fetched by hand. */
    void recordAlike(String name, FileStamp stamp) {
        if (!stamp.equals(FileStamp.DIRECTORY)) {
            (sown.containsKey(name) ? sown : fetched).put(name, stamp);
        }
    }

    private static String file(String tree, String remote) {
        return tree + "/" + FileTrees.OWN_FOLDER + "/ledger-" + key(remote) + ".json";
    }

    private static void lockIfPossible(FileChannel channel) {
        try {
            channel.lock();
        } catch (IOException ignored) {
            // Some shared file systems have no locks. Each file is still looked at just before it is replaced.
        }
    }
}
