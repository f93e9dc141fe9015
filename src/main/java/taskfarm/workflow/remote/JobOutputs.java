package taskfarm.workflow.remote;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import taskfarm.client.JobLogs;
import taskfarm.client.RunView;
import taskfarm.job.State;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.state.JobRecord;
import taskfarm.workflow.submit.FileTrees;

/**
 * Lists what may be fetched of the jobs' directories: nothing outside the tree, and no run folder.
 *
 * @param files takes them, by their names from the tree
 */
record JobOutputs(String tree, Map<String, FileStamp> files, Set<String> warnings) {
    /** @param all whether those of the jobs that have not finished are wanted too */
    void list(RunView view, boolean all) {
        Set<String> wanted = new HashSet<>();
        Set<String> unfinished = new HashSet<>();
        JobLogs logs = view.logs();
        for (JobRecord record : view.state().inFileOrder()) {
            boolean finished =
                    record.state() == State.SUCCEEDED || record.state().isFailure();
            (all || finished ? wanted : unfinished).add(logs.directoryOf(record.job()));
        }
        Set<String> starts = inTree(wanted, true);
        Set<String> others = inTree(unfinished, false);
        for (String start : starts) {
            if (!FileTrees.isRunFolder(tree + "/" + start)) {
                FileTrees.walk(
                        tree,
                        start,
                        (name, directory) -> directory
                                && (starts.contains(name)
                                        || others.contains(name)
                                        || FileTrees.isRunFolder(tree + "/" + name)),
                        this::listFile,
                        warnings::add);
            }
        }
    }

    private Set<String> inTree(Set<String> directories, boolean warn) {
        Set<String> names = new HashSet<>();
        for (String directory : directories) {
            String name = real(directory);
            if (!name.startsWith("/")) {
                names.add(name);
            } else if (warn && Files.exists(Raw.path(directory))) {
                warnings.add(PathNames.relativeIfUnder(tree, directory) + " leads out of the tree, and is not fetched");
            }
        }
        return names;
    }

    private void listFile(String name, BasicFileAttributes file) {
        if (file.isRegularFile() || (file.isSymbolicLink() && staysInTree(name))) {
            files.put(name, FileStamp.of(file));
        } else if (file.isSymbolicLink()) {
            warnings.add(name + " is a link that is absolute, broken or leads out of the tree, and is not fetched");
        }
    }

    private boolean staysInTree(String link) {
        try {
            Path target = Files.readSymbolicLink(Raw.path(tree + "/" + link));
            boolean climbsOut = Raw.path(tree)
                    .relativize(Raw.path(tree + "/" + link))
                    .resolveSibling(target)
                    .normalize()
                    .startsWith("..");
            return !target.isAbsolute() && !climbsOut && !real(link).startsWith("/");
        } catch (IOException gone) {
            return false;
        }
    }

    private String real(String name) {
        try {
            return FileTrees.real(tree, name);
        } catch (IOException missing) {
            return "/";
        }
    }
}
