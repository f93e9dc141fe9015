package taskfarm.workflow.remote;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import taskfarm.joblist.HashIndex;
import taskfarm.journal.JsonFiles;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.workflow.submit.Trees;

/**
 * How each file of a tree was when it was last the same here and on one remote. Against that, a change on either side
 * shows without trusting the two clocks to agree. A file is an input while it is in {@code sown}.
 */
record Ledger(String remote, Map<String, Stamp> sown, Map<String, Stamp> fetched) {
    Ledger {
        sown = new TreeMap<>(sown);
        fetched = new TreeMap<>(fetched);
    }

    /** Lends the ledger to one user at a time, and stores it afterwards, even where the work fails half-way. */
    static synchronized <T> T use(String tree, String remote, Function<Ledger, T> work) {
        String file = file(tree, remote);
        String lock = tree + "/" + Trees.OWN_FOLDER + "/lock";
        try {
            Files.createDirectories(Raw.path(PathNames.parent(lock)));
            try (FileChannel channel =
                    FileChannel.open(Raw.path(lock), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                lockIfPossible(channel);
                Ledger ledger = JsonFiles.read(file, Ledger.class).orElse(new Ledger(remote, Map.of(), Map.of()));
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
        return Long.toUnsignedString(HashIndex.hash(0, remote), 36);
    }

    Optional<Stamp> last(String name) {
        return Optional.ofNullable(sown.getOrDefault(name, fetched.get(name)));
    }

    void wasSown(String name, Stamp stamp) {
        fetched.remove(name);
        sown.put(name, stamp);
    }

    void wasFetched(String name, Stamp stamp) {
        sown.remove(name);
        fetched.put(name, stamp);
    }

    /** Both sides have this version. Unless it was sown, it may be an output that was copied home by hand. */
    void isAlike(String name, Stamp stamp) {
        if (!stamp.equals(Stamp.DIRECTORY)) {
            (sown.containsKey(name) ? sown : fetched).put(name, stamp);
        }
    }

    private static String file(String tree, String remote) {
        return tree + "/" + Trees.OWN_FOLDER + "/ledger-" + key(remote) + ".json";
    }

    private static void lockIfPossible(FileChannel channel) {
        try {
            channel.lock();
        } catch (IOException ignored) {
            // Some shared file systems have no locks. Each file is still looked at just before it is replaced.
        }
    }
}
