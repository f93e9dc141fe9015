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
import taskfarm.batch.Remote;
import taskfarm.journal.JsonFiles;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.workflow.submit.Trees;

/**
 * One fetch. Files land in a folder of their own first, so that a dropped connection leaves no half file in the tree,
 * and each local file is looked at again just before it is replaced.
 */
final class Harvest {
    private final String tree;
    private final Remote remote;
    private final Ledger ledger;
    /** Each remote name's local name. */
    private final Map<String, String> wanted = new LinkedHashMap<>();

    private final List<String> warnings = new ArrayList<>();

    Harvest(String tree, Remote remote, Ledger ledger) {
        this.tree = tree;
        this.remote = remote;
        this.ledger = ledger;
    }

    /** Notes the file for fetching if it is new or changed there, and the local one may be replaced. */
    void consider(String name, String localName, Stamp there) {
        if (!isPlain(name) || !isPlain(localName)) {
            throw new FarmError(remote.address() + ": it lists `" + name + "`, which is not in the tree");
        }
        Optional<Stamp> here = Stamp.of(tree + "/" + localName);
        if (ledger.last(localName).filter(there::matches).isPresent()
                && (here.isPresent() || ledger.sown().containsKey(localName))) {
            return;
        }
        if (here.filter(there::matches).isPresent()) {
            // A fetch was cut off before it could store the ledger.
            ledger.wasFetched(localName, here.get());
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
        String incoming = tree + "/" + Trees.OWN_FOLDER + "/incoming-" + Ledger.key(remote.address());
        try {
            Files.createDirectories(Raw.path(incoming));
        } catch (IOException e) {
            throw JsonFiles.unwritable(incoming, e);
        }
        remote.fetch(List.copyOf(wanted.keySet()), incoming);
        wanted.forEach((name, localName) -> {
            if (place(incoming + "/" + name, localName)) {
                fetched.add(localName);
            }
        });
        try {
            Trees.delete(Raw.path(incoming));
        } catch (IOException e) {
            warnings.add(incoming + " can't be removed (" + FarmError.reason(e) + "); remove it by hand");
        }
        return fetched;
    }

    List<String> warnings() {
        return warnings;
    }

    private boolean place(String arrived, String name) {
        Optional<Stamp> stamp = Stamp.of(arrived);
        if (stamp.isEmpty() || stamp.get().equals(Stamp.DIRECTORY) || !mayReplace(name)) {
            return false;
        }
        String file = tree + "/" + name;
        try {
            Files.createDirectories(Raw.path(PathNames.parent(file)));
            Files.move(Raw.path(arrived), Raw.path(file), ATOMIC_MOVE);
        } catch (IOException e) {
            throw JsonFiles.unwritable(file, e);
        }
        ledger.wasFetched(name, stamp.get());
        return true;
    }

    private boolean mayReplace(String name) {
        if (!hasFolderInTree(name)) {
            warnings.add(name + " is not fetched, as its folder here is a file, or a link out of the tree");
            return false;
        }
        Optional<Stamp> here = Stamp.of(tree + "/" + name);
        if (here.isPresent() && !here.equals(ledger.last(name))) {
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
                    && !Trees.real(tree, folder).startsWith("/");
        } catch (IOException broken) {
            return false;
        }
    }

    private static boolean isPlain(String name) {
        return PathNames.normalize("/" + name).equals("/" + name) && !name.startsWith(Trees.OWN_FOLDER + "/");
    }
}
