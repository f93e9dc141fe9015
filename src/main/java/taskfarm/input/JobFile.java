package taskfarm.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import taskfarm.job.Needs;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** Reads a job file. Lines are handed on one at a time and not kept, since there can be ten million. */
public final class JobFile {
    public static final int MAX_JOBS = 10_000_000;

    private final InputFile file;
    private final JobSyntax syntax;
    private int jobs;
    private ReadPosition end = ReadPosition.START;

    public JobFile(InputFile file, boolean commands, Needs defaults) {
        this.file = file;
        this.syntax = syntax(file.launchDirectory(), commands, defaults);
    }

    public static JobSyntax syntax(String launchDirectory, boolean commands, Needs defaults) {
        return new JobSyntax(
                commands,
                defaults,
                directory -> Files.isDirectory(Raw.path(PathNames.resolve(launchDirectory, directory))));
    }

    /** Whether the line is neither empty nor a comment. It need not be a valid job. */
    public static boolean isFilled(String line) {
        String text = line.stripLeading();
        return !text.isEmpty() && text.charAt(0) != '#';
    }

    public static void requireWithinLimit(long jobs) {
        if (jobs > MAX_JOBS) {
            throw new UserError("more than the limit of 10 million jobs; split the list");
        }
    }

    /** Saves a piped list, and refuses one that is endless before it fills the disk. */
    public static void copy(InputFile list, Path copy) throws IOException {
        int[] jobs = {0};
        try (Writer out = Files.newBufferedWriter(copy, ISO_8859_1)) {
            list.read((text, number) -> {
                requireWithinLimit(isFilled(text) ? ++jobs[0] : 0);
                try {
                    out.append(text).append('\n');
                } catch (IOException e) {
                    throw new FarmError(
                            Raw.of(copy) + ": can't save the piped list (" + FarmError.reason(e)
                                    + "); make room there, or name a file",
                            e);
                }
            });
        }
    }

    /** Where {@link #read} ended. */
    public ReadPosition end() {
        return end;
    }

    /** Returns the number of jobs. */
    public int read(Consumer<JobLine> lines, Consumer<String> warnings) {
        end = file.read((text, number) -> {
            JobLine line = syntax.parse(text, number);
            if (line != null) {
                requireWithinLimit(++jobs);
                lines.accept(line);
            }
        });
        syntax.finish(file.name(), warnings);
        return jobs;
    }
}
