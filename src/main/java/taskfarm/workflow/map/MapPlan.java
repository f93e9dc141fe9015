package taskfarm.workflow.map;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import taskfarm.input.InputFile;
import taskfarm.input.ParameterTable;
import taskfarm.input.Parameters;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Job;
import taskfarm.journal.RunPaths;
import taskfarm.os.Folders;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** What a {@code map} is to run, checked in full before anything is written. */
public final class MapPlan {
    static final String JOB_FILE = "jobs.txt";
    static final String SEED = "seed";

    private static final int ROWS_SEARCHED_FOR_PATHS = 1000;

    private final Request request;
    private final String name;
    private final Path folder;
    private final JobLineWriter lines;
    private final Template template;
    private final Parameters parameters;
    private final List<String> namingKeys;

    /**
     * The command line's raw words.
     *
     * @param expected the files of {@code --expect}
     * @param grid the values of {@code --over}; null where they come from the table
     * @param here whether the jobs run in the launch directory
     */
    public record Request(
            String launchDirectory,
            String name,
            String executable,
            List<String> arguments,
            List<String> expected,
            @Nullable Parameters grid,
            @Nullable InputFile table,
            @Nullable String template,
            boolean here) {}

    public MapPlan(Request request, Consumer<String> warnings) {
        this.request = request;
        this.name = PathNames.relativeIfUnder(
                request.launchDirectory(), request.name().replaceAll("/+$", ""));
        if (name.isEmpty()) {
            throw new UserError("`" + request.name() + "` can't be a map's NAME; name a folder for it, such as sweep");
        }
        this.folder = Raw.path(Folders.real(PathNames.resolve(request.launchDirectory(), name)));
        Parameters given = request.grid() == null ? readTable(request, folder, warnings) : request.grid();
        boolean fromTable = request.grid() == null;
        PlaceholderCheck use = new PlaceholderCheck(given.keys());
        request.arguments().forEach(word -> Braces.names(word, use::note));
        this.template = readTemplate(request, folder, use::note);
        this.parameters = fromTable ? given.withKeys(use.respelled(given.keys(), warnings)) : given;
        use.check(parameters.keys(), fromTable, warnings);
        this.lines = new JobLineWriter(
                request.here() ? null : name,
                request.arguments(),
                request.expected(),
                fromTable ? use.settingColumns(parameters.keys()) : List.of());
        this.namingKeys = fromTable
                ? DirectoryKeys.choose(
                        parameters,
                        key -> use.isUsed(key)
                                || request.expected().stream().anyMatch(file -> file.contains("{" + key + "}")),
                        lines.settingColumns(),
                        folder.resolve(JOB_FILE))
                : parameters.keys();
        for (String name : List.of("cores", "ranks")) {
            if (template.names().contains(name)
                    && !(name.equals("ranks") && parameters.keys().contains(name))) {
                warnings.accept("--template: `{" + name + "}` is not filled in files, as it is known only when a job"
                        + " starts; pass it as an argument, or read $SCHEDULER_" + name.toUpperCase(Locale.ROOT));
            }
        }
        // A line that can't be written is refused now.
        lines().forEach(line -> {});
        if (!request.here()) {
            warnOfRelativePaths(warnings);
        }
    }

    private static Parameters readTable(Request request, Path folder, Consumer<String> warnings) {
        Set<String> names = new HashSet<>();
        request.arguments().forEach(word -> Braces.names(word, names::add));
        boolean[] scanned = {request.template() == null};
        Supplier<Set<String>> all = () -> {
            if (!scanned[0]) {
                scanned[0] = true;
                names.addAll(readTemplate(request, folder, name -> name.matches("[\\w .#-]+"))
                        .names());
            }
            return names;
        };
        return ParameterTable.read(
                Objects.requireNonNull(request.table()),
                keys -> !Collections.disjoint(keys, names) || !Collections.disjoint(keys, all.get()),
                all,
                warnings);
    }

    private static Template readTemplate(Request request, Path folder, Predicate<String> wanted) {
        String typed = request.template();
        return typed == null
                ? Template.NONE
                : Template.read(PathNames.resolve(request.launchDirectory(), typed), typed, folder, wanted);
    }

    /** A name that is right where {@code map} is typed is wrong in a job's own directory. */
    private void warnOfRelativePaths(Consumer<String> warnings) {
        Set<String> copied = template.entries().stream()
                .map(entry -> entry.name().toString())
                .collect(Collectors.toSet());
        IntStream.range(0, Math.min(size(), ROWS_SEARCHED_FOR_PATHS))
                .mapToObj(this::combination)
                .flatMap(row -> Stream.concat(
                        lines.arguments(row).stream(),
                        row.values().entrySet().stream()
                                .filter(cell -> template.names().contains(cell.getKey())
                                        && cell.getValue().contains("/"))
                                .map(Map.Entry::getValue)))
                .map(word -> word.replaceFirst("^[\\w-]+=", ""))
                .distinct()
                .filter(word -> word.matches("[^/\\x00]*[./][^\\x00]*")
                        && !word.startsWith("/")
                        && !word.matches("[./]*")
                        && !copied.contains(word.replaceFirst("^\\./", "")))
                .filter(word -> Files.exists(Raw.path(PathNames.resolve(request.launchDirectory(), word))))
                .findFirst()
                .ifPresent(
                        word -> warnings.accept(
                                "`" + word + "` is a relative path, and each job runs in a directory of its own under "
                                        + name
                                        + "/, where it won't be found; put \"$PWD\"/ before it, or a link to it in --template"));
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

    /** Whether each job has a directory of its own. */
    public boolean hasDirectories() {
        return !request.here();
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
        return Combination.of(parameters().keys(), parameters().rows().get(row), namingKeys);
    }

    boolean isJobOf(Combination combination, Job job) {
        return (request.here()
                        ? job.directory().equals(".")
                        : PathNames.lastPart(job.place()).equals(combination.directory()))
                && job.arguments().equals(lines.arguments(combination));
    }

    /** The same for a combination and its job. Without directories, rows that run the same command share it. */
    Object keyOf(Combination combination) {
        return request.here() ? lines.arguments(combination) : combination.directory();
    }

    Object keyOf(Job job) {
        return request.here() ? job.arguments() : PathNames.lastPart(job.place());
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
}
