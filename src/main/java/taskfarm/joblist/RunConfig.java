package taskfarm.joblist;

import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.input.InputFile;
import taskfarm.input.JobFile;
import taskfarm.input.JobLine;
import taskfarm.input.ReadPosition;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Needs;
import taskfarm.job.Selection;
import taskfarm.journal.RunFolder;
import taskfarm.journal.RunPaths;
import taskfarm.os.UserError;
import taskfarm.schedule.Policy;

/**
 * What the command line asks for.
 *
 * @param template without the seed's key and the folder for logs, which depend on the generation
 * @param defaults the settings of a line that has none
 * @param redo whether the selected jobs run even where they have succeeded
 * @param resumesBatchJobs without {@code resume}, it still continues a generation that one of these batch jobs ran last
 */
public record RunConfig(
        RunPaths paths,
        CommandTemplate template,
        Needs defaults,
        Policy policy,
        boolean resume,
        Selection selection,
        boolean redo,
        Set<String> resumesBatchJobs,
        @Nullable Long seed,
        Duration hostTimeout,
        String hostSetUp) {

    /** The same configuration, with its piped list read from a copy. */
    public RunConfig reading(String copy) {
        RunPaths saved = new RunPaths(
                paths.launchDirectory(), copy, true, paths.jobFolder(), paths.folder(), paths.folderWasNamed());
        return new RunConfig(
                saved,
                template,
                defaults,
                policy,
                resume,
                selection,
                redo,
                resumesBatchJobs,
                seed,
                hostTimeout,
                hostSetUp);
    }

    /** Whether the run may not go on without its run folder. */
    public boolean needsFolder() {
        return resume || paths.folderWasNamed();
    }

    @Nullable
    public RunFolder folder() {
        return resume ? paths.requiredFolder() : paths.folder();
    }

    public boolean keepsLogsInFolder() {
        return !template.hasLogsBesideJobs()
                && (template.keepsStdout() || template.stderr() == CommandTemplate.Stderr.FILE);
    }

    /** Refuses a run that has no usable run folder, if it can't do without one. Else returns why it has none. */
    public String requireFolderOptional() {
        RunFolder folder = paths.folder();
        String why = folder == null
                ? paths.jobFile() + ": a piped list has no run folder"
                : folder.name() + ": the run folder " + folder.whyUnwritable();
        if (keepsLogsInFolder()) {
            throw new UserError(why + ". " + (template.packsLogs() ? "--pack-logs" : "--commands")
                    + " keeps its logs in the run folder; give --run-dir or -nostdout");
        }
        return why;
    }

    /** Null where the key is yet to be drawn. {@code resumed} is null for a fresh run. */
    @Nullable
    public Long seedKey(Event.@Nullable Began resumed) {
        if (resumed == null) {
            return seed;
        }
        long key = resumed.template().seedKey();
        if (seed != null && seed != key) {
            throw new UserError("--seed: the run that is being resumed has the key " + key
                    + ", and its jobs keep their seeds; leave out --seed, or start afresh without --resume");
        }
        return key;
    }

    /** Reads and checks the whole job file. */
    public ReadPosition read(Consumer<JobLine> lines, Consumer<String> warnings) {
        InputFile file = new InputFile(paths.launchDirectory(), paths.jobFile());
        JobFile list = new JobFile(file, template.mode() == CommandTemplate.Mode.COMMANDS, defaults);
        ProtectedFiles own = new ProtectedFiles(paths, template);
        Consumer<JobLine> harmless = line -> {
            own.protectFrom(line);
            lines.accept(line);
        };
        if (list.read(harmless, warnings) == 0 && !policy.stay()) {
            throw new UserError(paths.jobFile() + ": there are no jobs in it; write "
                    + (template.mode() == CommandTemplate.Mode.COMMANDS ? "a command" : "a `DIRECTORY FILE` line")
                    + " for each");
        }
        return list.end();
    }
}
