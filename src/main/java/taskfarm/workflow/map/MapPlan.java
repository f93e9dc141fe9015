package taskfarm.workflow.map;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import taskfarm.input.Parameters;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Job;
import taskfarm.journal.RunPaths;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** What a {@code map} is to run, checked in full before anything is written. */
public final class MapPlan {
    static final String JOB_FILE = "jobs.txt";
    static final String SEED = "seed";

    private final Request request;
    private final String name;
    private final Path folder;
    private final JobLineWriter lines;
    private final Template template;
    private final Parameters parameters;

    /**
     * The command line's raw words.
     *
     * @param expected the files of {@code --expect}
     */
    public record Request(
            String launchDirectory,
            String name,
            String executable,
            List<String> arguments,
            List<String> expected,
            Parameters parameters,
            boolean fromTable,
            @Nullable String template) {}

    public MapPlan(Request request, Consumer<String> warnings) {
        this.request = request;
        this.name = PathNames.relativeIfUnder(
                request.launchDirectory(), request.name().replaceAll("/+$", ""));
        if (name.isEmpty()) {
            throw new UserError("`" + request.name() + "` can't be a map's NAME; name a folder for it, such as sweep");
        }
        this.folder = real(Raw.path(PathNames.resolve(request.launchDirectory(), name)));
        this.lines = new JobLineWriter(name, request.arguments(), request.expected());
        Parameters given = request.parameters();
        PlaceholderCheck use = new PlaceholderCheck(given.keys());
        request.arguments().forEach(word -> Braces.names(word, use::note));
        String typed = request.template();
        this.template = typed == null
                ? Template.NONE
                : Template.read(PathNames.resolve(request.launchDirectory(), typed), typed, folder, use::note);
        this.parameters = request.fromTable() ? given.withKeys(use.respelled(given.keys(), warnings)) : given;
        use.check(parameters.keys(), request.fromTable(), warnings);
        if (template.names().contains("cores")) {
            warnings.accept("--template: `{cores}` is not filled in files, as it is known only when a job starts; pass"
                    + " it as an argument, or read $SCHEDULER_CORES");
        }
        // A line that can't be written is refused now.
        lines().forEach(line -> {});
    }

    /** As seen from the launch directory. */
    public String jobFile() {
        return name + "/" + JOB_FILE;
    }

    public RunPaths paths() {
        return RunPaths.of(request.launchDirectory(), jobFile(), null);
    }

    /** The lines of the job file. */
    public Stream<String> lines() {
        return IntStream.range(0, size()).mapToObj(row -> lines.line(combination(row)));
    }

    Parameters parameters() {
        return parameters;
    }

    String name() {
        return name;
    }

    /** Without symbolic links. It may not exist yet. */
    Path folder() {
        return folder;
    }

    Template template() {
        return template;
    }

    /** Whether the template takes each job's own seed. */
    boolean seedsTemplate() {
        return template.names().contains(SEED) && !parameters().keys().contains(SEED);
    }

    int size() {
        return parameters().rows().size();
    }

    Combination combination(int row) {
        return Combination.of(parameters().keys(), parameters().rows().get(row));
    }

    boolean isJobOf(Combination combination, Job job) {
        return PathNames.lastPart(job.place()).equals(combination.directory())
                && job.arguments().equals(lines.arguments(combination));
    }

    /** A digest of the executable's name and the arguments. It stays the same when the launch directory moves. */
    String commandDigest(Combination combination) {
        Digest digest = new Digest().field(portable(request.launchDirectory(), request.executable()));
        lines.arguments(combination).forEach(digest::field);
        return digest.hex();
    }

    boolean hasExecutableOf(CommandTemplate template) {
        return portable(template.launchDirectory(), template.builds().get(0).executable())
                .equals(portable(request.launchDirectory(), request.executable()));
    }

    private static String portable(String launchDirectory, String typed) {
        return PathNames.relativeIfUnder(
                launchDirectory, PathNames.normalize(PathNames.resolve(launchDirectory, typed)));
    }

    private static Path real(Path path) {
        Path parent = path.getParent();
        try {
            return parent == null || Files.exists(path)
                    ? path.toRealPath()
                    : real(parent).resolve(path.getFileName()).normalize();
        } catch (IOException unreachable) {
            return path.normalize();
        }
    }
}
