package taskfarm.joblist;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.os.FileGlob;
import taskfarm.os.Folders;
import taskfarm.os.Glob;
import taskfarm.state.GraphMistake;

/** Looks at the files of jobs' {@code input=}. A file that a million jobs read is looked at once. */
public final class InputLookup {
    private static final int MOST_CACHED = 100_000;

    private final CommandTemplate template;
    private final Map<String, FileGlob.Found> cache = new HashMap<>();

    public InputLookup(CommandTemplate template) {
        this.template = template;
    }

    /** Which of the job's inputs, counted from 0, need no job to make them. */
    public BitSet present(Job job) {
        BitSet present = new BitSet();
        Invocation invocation = invocation(job);
        List<String> inputs = invocation.inputs();
        // This fills the cache of real folders, so that the master's step needn't wait for the file system when it
        // puts an added job into the graph.
        invocation.outputs().forEach(Folders::inRealFolder);
        for (int i = 0; i < inputs.size(); i++) {
            FileGlob files = FileGlob.of(invocation.directory(), inputs.get(i));
            present.set(
                    i,
                    look(files.throughLinks(), invocation).files() > 0
                            || invocation.outputs().contains(files.base()));
        }
        return present;
    }

    /** A mistake for each of its inputs that is a directory, whose size and time say nothing of what is in it. */
    public List<GraphMistake> folders(Job job) {
        List<GraphMistake> mistakes = new ArrayList<>(0);
        for (String input : job.needs().inputs().isEmpty()
                ? List.<String>of()
                : invocation(job).inputs()) {
            if (!Glob.hasWildcard(input) && meetsFolder(job, input)) {
                mistakes.add(new GraphMistake(
                        job,
                        "input=" + input + " is a directory; name its files with a glob, such as input="
                                + input.replaceFirst("/*$", "/*")));
            }
        }
        return mistakes;
    }

    /** Its globs that match a directory, where no other input of it reaches into that. */
    List<String> globsOverFolders(Job job) {
        List<String> inputs =
                job.needs().inputs().isEmpty() ? List.of() : invocation(job).inputs();
        return inputs.stream()
                .filter(input -> Glob.hasWildcard(input)
                        && inputs.stream().noneMatch(other -> other.startsWith(input + "/"))
                        && meetsFolder(job, input))
                .toList();
    }

    /** A digest for each of its inputs, as a worker would make it now. */
    List<Long> digests(Job job) {
        Invocation invocation = invocation(job);
        return invocation.inputs().stream()
                .map(input -> look(FileGlob.of(invocation.directory(), input), invocation)
                        .digest())
                .toList();
    }

    private boolean meetsFolder(Job job, String input) {
        Invocation invocation = invocation(job);
        return look(FileGlob.of(invocation.directory(), input), invocation).isFolder();
    }

    private FileGlob.Found look(FileGlob files, Invocation job) {
        List<String> own = job.ownFiles();
        if (own.stream().anyMatch(files::matches)) {
            return files.look(own);
        } else if (cache.size() >= MOST_CACHED) {
            cache.clear();
        }
        return cache.computeIfAbsent(files.key(), key -> files.look(List.of()));
    }

    private Invocation invocation(Job job) {
        return new Invocation(template, job);
    }
}
