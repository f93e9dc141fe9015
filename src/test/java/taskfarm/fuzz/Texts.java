package taskfarm.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import taskfarm.batch.Grant;
import taskfarm.input.BuildsFile;
import taskfarm.input.Executables;
import taskfarm.input.Grid;
import taskfarm.input.Hostfile;
import taskfarm.input.InputFile;
import taskfarm.input.JobFile;
import taskfarm.input.JobLine;
import taskfarm.input.ParameterTable;
import taskfarm.input.Parameters;
import taskfarm.input.Quantities;
import taskfarm.job.Build;
import taskfarm.job.Needs;
import taskfarm.os.Raw;
import taskfarm.os.Units;
import taskfarm.os.UserError;

/** What users write is accepted with sane values, or refused by a {@link UserError} that names the file. */
final class Texts {
    private static final String NAME = "input";

    private Texts() {}

    static void jobFile(byte[] input, Path scratch) throws IOException {
        jobsWithAnyLineEnd(input, scratch, false);
    }

    /** Null where the list is refused. */
    static List<JobLine> jobsWithAnyLineEnd(byte[] input, Path scratch, boolean commands) throws IOException {
        List<JobLine> lines = jobs(input, scratch, commands);
        if (lines != null && Raw.of(input).indexOf('\r') < 0) {
            byte[] fromWindows = Raw.bytes(Raw.of(input).replace("\n", "\r\n") + "\r\n");
            assertThat(jobs(fromWindows, scratch, commands)).isEqualTo(lines);
        }
        return lines;
    }

    /** The jobs use the keys T and n, so a table without them in its first row is searched. */
    static void table(byte[] input, Path scratch) throws IOException {
        InputFile file = save(input, scratch);
        Set<String> used = Set.of("T", "n");
        Parameters table = orRefused(() ->
                ParameterTable.read(file, keys -> keys.stream().anyMatch(used::contains), () -> used, warning -> {}));
        if (table != null) {
            assertSane(table);
        }
    }

    /** Each line is an {@code --over}. */
    static void grid(byte[] input, Path scratch) {
        Parameters grid = orNull(() -> Grid.of(List.of(Raw.of(input).split("\n", 0))));
        if (grid != null) {
            assertSane(grid);
        }
        // A list of values is refused for a repeat just where it has one.
        String[] items =
                Raw.of(input).split("\n", 2)[0].replaceFirst("^[^=]*=", "").split(",", -1);
        List<List<String>> expanded = new ArrayList<>();
        for (String item : items) {
            Parameters alone = orNull(() -> Grid.of(List.of("k=" + item)));
            if (alone == null || alone.rows().size() > 100) {
                return;
            }
            expanded.addAll(alone.rows());
        }
        Parameters joined = orNull(() -> Grid.of(List.of("k=" + String.join(",", items))));
        assertThat(joined == null ? null : joined.rows())
                .isEqualTo(Set.copyOf(expanded).size() == expanded.size() ? expanded : null);
    }

    private static void assertSane(Parameters parameters) {
        List<List<String>> rows = parameters.rows();
        assertThat(parameters.keys()).doesNotHaveDuplicates().doesNotContain("");
        assertThat(rows.size()).isBetween(1, JobFile.MAX_JOBS);
        assertThat(List.copyOf(rows.subList(Math.max(0, rows.size() - 100), rows.size())))
                .doesNotHaveDuplicates()
                .allMatch(row -> row.size() == parameters.keys().size());
    }

    static void buildsFile(byte[] input, Path scratch) throws IOException {
        InputFile file = save(input, scratch);
        Executables executables = new Executables(file.launchDirectory(), "/bin");
        List<Build> builds = orRefused(() -> BuildsFile.read(file, Build.ofCommandLine("sh", "/bin/sh"), executables));
        if (builds != null) {
            assertThat(builds.stream().map(Build::name)).doesNotHaveDuplicates();
            assertThat(builds).allMatch(build -> build.speed() > 0 && Double.isFinite(build.speed()));
        }
    }

    static void hostfile(byte[] input, Path scratch) throws IOException {
        save(input, scratch);
        List<Grant> grants = orRefused(() -> Hostfile.read(new InputFile(Raw.of(scratch), NAME), Grant::new));
        if (grants != null) {
            assertThat(grants.stream().map(Grant::host)).isNotEmpty();
            assertThat(grants)
                    .allMatch(grant -> grant.cpus() >= 0 && grant.host().matches("[\\w.@:%][\\w.@:%-]*"));
        }
    }

    /** The farm prints sizes and durations as advice, so what it prints must be accepted in turn. */
    static void quantities(byte[] input, Path scratch) {
        String text = Raw.of(input);
        Long size = orNull(() -> Quantities.size(text));
        if (size != null) {
            assertThat(Quantities.size(Units.size(size))).isGreaterThanOrEqualTo(size);
        }
        Duration duration = orNull(() -> Quantities.duration(text));
        if (duration != null) {
            assertThat(duration).isPositive();
            assertThat(Quantities.durationOrZero(Units.duration(duration))).isCloseTo(duration, Duration.ofMinutes(1));
        }
        Integer count = orNull(() -> Quantities.count(text, 1, 1000));
        if (count != null) {
            assertThat(count).isBetween(1, 1000);
        }
    }

    private static List<JobLine> jobs(byte[] input, Path scratch, boolean commands) throws IOException {
        JobFile file = new JobFile(save(input, scratch), commands, Needs.NONE);
        List<JobLine> lines = new ArrayList<>();
        return orRefused(() -> file.read(lines::add, warning -> {})) == null ? null : lines;
    }

    static InputFile save(byte[] input, Path scratch) throws IOException {
        Files.deleteIfExists(scratch.resolve(NAME));
        Files.write(scratch.resolve(NAME), input);
        return new InputFile(Raw.of(scratch), NAME);
    }

    static <T> T orRefused(Supplier<T> reader) {
        try {
            return reader.get();
        } catch (UserError refusal) {
            assertThat(refusal.getMessage()).contains(NAME + ":");
            return null;
        }
    }

    private static <T> T orNull(Supplier<T> parser) {
        try {
            return parser.get();
        } catch (UserError refusal) {
            return null;
        }
    }
}
