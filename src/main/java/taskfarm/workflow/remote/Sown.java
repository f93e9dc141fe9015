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
import taskfarm.workflow.submit.Trees;

/**
 * What a tree remembers of a NAME. Paths are from the tree, here and there.
 *
 * @param launcher that of the copy of this product which runs it
 * @param setup the shell lines that the remote host needs before it can start that
 */
public record Sown(String remote, String jobFile, String runFolder, String launcher, List<String> setup) {
    private static final String NAME = "\\w[\\w.+=,@-]{0,99}";
    private static final String SUFFIX = ".json";

    static String folder(String tree) {
        return tree + "/" + Trees.OWN_FOLDER + "/sown";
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

    public static Optional<Sown> read(String tree, String name) {
        return JsonFiles.read(file(tree, name), Sown.class);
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
