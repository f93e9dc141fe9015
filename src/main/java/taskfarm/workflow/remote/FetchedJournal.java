package taskfarm.workflow.remote;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import taskfarm.journal.JsonFiles;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.workflow.submit.FileTrees;

/** The local copy of a remote run folder. */
final class FetchedJournal {
    /** A file in the copy, with one line that says where it came from. */
    static final String NOTE = "copy-of.txt";

    private FetchedJournal() {}

    /**
     * Chooses the copy's folder, relative to the tree. Segments of two runs in one folder would read as one run, so a
     * folder with any other journal is left alone.
     *
     * @param there the files of the remote run folder
     */
    static String folder(String tree, String usual, String name, SyncLedger ledger, Map<String, FileStamp> there) {
        String other = usual + "-" + name;
        for (String candidate : List.of(usual, other)) {
            if (!holdsAnotherRun(tree, candidate, ledger, there)) {
                return candidate;
            }
        }
        throw new UserError(tree + "/" + other + ": it holds another run's journal; move it away");
    }

    static void note(String folder, String title) {
        try {
            if (Files.isDirectory(Raw.path(folder))) {
                Files.write(Raw.path(folder + "/" + NOTE), Raw.bytes(title + "\n"));
            }
        } catch (IOException e) {
            throw JsonFiles.unwritable(folder + "/" + NOTE, e);
        }
    }

    private static boolean holdsAnotherRun(
            String tree, String folder, SyncLedger ledger, Map<String, FileStamp> there) {
        List<String> foreign = new ArrayList<>();
        FileTrees.walk(
                tree + "/" + folder,
                ".",
                (file, directory) -> !file.matches("journal-.*\\.log|submission-.*\\.json"),
                (file, attributes) -> {
                    FileStamp theirs = there.get(file);
                    FileStamp here = FileStamp.of(attributes);
                    FileStamp fetched = ledger.fetched().get(folder + "/" + file);
                    if (theirs == null || !(here.matches(theirs) || here.equals(fetched))) {
                        foreign.add(file);
                    }
                },
                foreign::add);
        return !foreign.isEmpty();
    }
}
