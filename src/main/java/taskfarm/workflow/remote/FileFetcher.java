package taskfarm.workflow.remote;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import taskfarm.batch.RemoteFolder;
import taskfarm.journal.JsonFiles;
import taskfarm.os.FarmError;
import taskfarm.os.Folders;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.workflow.submit.FileTrees;

/**
 * Fetches a remote run's new and changed files, once. They land in a staging folder first, so that a dropped connection
 * leaves no partial file in the tree, and each local file is checked again just before it is replaced.
 */
final class FileFetcher {
    private final String tree;
    private final RemoteFolder remote;
    private final SyncLedger ledger;
    /** The files to fetch, from remote name to local name. */
    private final Map<String, String> wanted = new LinkedHashMap<>();

    private final List<String> warnings = new ArrayList<>();

    FileFetcher(String tree, RemoteFolder remote, SyncLedger ledger) {
        this.tree = tree;
        this.remote = remote;
        this.ledger = ledger;
    }

    /** Notes the file for fetching if it is new or changed there, and the local one may be replaced. */
    void consider(String name, String localName, FileStamp there) {
        if (!isPlain(name) || !isPlain(localName)) {
            throw new FarmError(remote.address() + ": it lists `" + name + "`, which is not in the tree");
        }
        Optional<FileStamp> here = FileStamp.of(tree + "/" + localName);
        if (ledger.lastSynced(localName).filter(there::matches).isPresent()
                && (here.isPresent() || ledger.sown().containsKey(localName))) {
            return;
        }
        if (here.filter(there::matches).isPresent()) {
            // A fetch was cut off before it could store the ledger.
            ledger.recordFetched(localName, here.get());
        } else if (mayReplace(localName)) {
            wanted.put(name, localName);
        }
    }

    /** Returns the local names of what it has fetched. */
    List<String> fetch() {
        List<String> fetched = new ArrayList<>();
        if (wanted.isEmpty()) {
            return fetched;
        }
        String staging = tree + "/" + FileTrees.OWN_FOLDER + "/incoming-" + SyncLedger.key(remote.address());
        try {
            Files.createDirectories(Raw.path(staging));
        } catch (IOException e) {
            throw JsonFiles.unwritable(staging, e);
        }
        remote.fetch(List.copyOf(wanted.keySet()), staging);
        wanted.forEach((name, localName) -> {
            if (moveIntoTree(staging + "/" + name, localName)) {
                fetched.add(localName);
            }
        });
        try {
            Folders.delete(Raw.path(staging));
        } catch (IOException e) {
            warnings.add(staging + " can't be removed (" + FarmError.reason(e) + "); remove it by hand");
        }
        return fetched;
    }

    List<String> warnings() {
        return warnings;
    }

    private boolean moveIntoTree(String arrived, String name) {
        Optional<FileStamp> stamp = FileStamp.of(arrived);
        if (stamp.isEmpty() || stamp.get().equals(FileStamp.DIRECTORY) || !mayReplace(name)) {
            return false;
        }
        String file = tree + "/" + name;
        try {
            Files.createDirectories(Raw.path(PathNames.parent(file)));
            Files.move(Raw.path(arrived), Raw.path(file), ATOMIC_MOVE);
        } catch (IOException e) {
            throw JsonFiles.unwritable(file, e);
        }
        ledger.recordFetched(name, stamp.get());
        return true;
    }

    private boolean mayReplace(String name) {
        if (!hasFolderInTree(name)) {
            warnings.add(name + " is not fetched, as its folder here is a file, or a link out of the tree");
            return false;
        }
        Optional<FileStamp> here = FileStamp.of(tree + "/" + name);
        if (here.isPresent() && !here.equals(ledger.lastSynced(name))) {
            warnings.add(name + " was changed here and on " + remote.host() + ", and yours is kept; move it away and"
                    + " reap again to get the other");
            return false;
        }
        return true;
    }

    private boolean hasFolderInTree(String name) {
        String folder = PathNames.parent(tree + "/" + name);
        while (!Files.exists(Raw.path(folder), NOFOLLOW_LINKS)) {
            folder = PathNames.parent(folder);
        }
        try {
            return Files.isDirectory(Raw.path(folder))
                    && !FileTrees.real(tree, folder).startsWith("/");
        } catch (IOException broken) {
            return false;
        }
    }

    private static boolean isPlain(String name) {
        return PathNames.normalize("/" + name).equals("/" + name) && !name.startsWith(FileTrees.OWN_FOLDER + "/");
    }
}
