package taskfarm.input;

import java.nio.file.Files;
import java.util.function.Consumer;
import taskfarm.job.Needs;
import taskfarm.job.PathNames;
import taskfarm.job.Raw;
import taskfarm.job.UserError;

/** Reads a whole job file, one line at a time, so that the caller decides what to keep of ten million. */
public final class JobFile {
    public static final int MAX_JOBS = 10_000_000;

    private final InputFile file;
    private final JobSyntax syntax;
    private int jobs;
    private Bookmark end = Bookmark.START;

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

    /** Where {@link #read} ended. */
    public Bookmark end() {
        return end;
    }

    /** Returns the number of jobs. */
    public int read(Consumer<JobLine> lines, Consumer<String> warnings) {
        end = file.read((text, number) -> {
            JobLine line = syntax.parse(text, number);
            if (line != null) {
                if (++jobs > MAX_JOBS) {
                    throw new UserError("more than the limit of 10 million jobs; split the list");
                }
                lines.accept(line);
            }
        });
        if (!syntax.ignoredWords().isEmpty()) {
            warnings.accept(file.name() + ":" + syntax.ignoredWords());
        }
        return jobs;
    }
}
