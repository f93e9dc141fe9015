package taskfarm.workflow.remote;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import taskfarm.journal.JsonFiles;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.workflow.submit.FileTrees;

/**
 * What {@code sow} stores in the local tree about a named run, for {@code reap} to find. Paths are relative to the
 * tree, and so hold on both hosts. The components are the fields of a stored JSON file.
 *
 * @param launcher {@code bin/scheduler} in the remote copy of this product
 * @param setup the shell lines that the remote host needs before it can start the launcher
 */
public record SownRunRecord(String remote, String jobFile, String runFolder, String launcher, List<String> setup) {
    private static final String NAME = "\\w[\\w.+=,@-]{0,99}";
    private static final String SUFFIX = ".json";

    static String folder(String tree) {
        return tree + "/" + FileTrees.OWN_FOLDER + "/sown";
    }

    static List<String> names(String tree) {
        try (Stream<Path> files = Files.list(Raw.path(folder(tree)))) {
            return files.map(file -> String.valueOf(file.getFileName()))
                    .filter(name -> name.matches(NAME + "\\" + SUFFIX))
                    .map(name -> name.substring(0, name.length() - SUFFIX.length()))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new FarmError(folder(tree) + ": can't read it (" + FarmError.reason(e) + ")", e);
        }
    }

    public static Optional<SownRunRecord> read(String tree, String name) {
        return JsonFiles.read(file(tree, name), SownRunRecord.class);
    }

    void write(String tree, String name) {
        JsonFiles.write(file(tree, name), this);
    }

    private static String file(String tree, String name) {
        if (!name.matches(NAME)) {
            throw new UserError("`" + name + "` can't be a run's name; use up to 100 letters, digits and _.+=,@-");
        }
        return folder(tree) + "/" + name + SUFFIX;
    }
}
