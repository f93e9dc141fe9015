package taskfarm.joblist;

import taskfarm.input.InputFile;
import taskfarm.input.JobFile;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.journal.RunPaths;
import taskfarm.journal.SubmissionFiles;
import taskfarm.state.RunState;

/** The jobs of a submission that no master has listed yet. */
public final class SubmittedList {
    private SubmittedList() {}

    /** A state in which each line of the job file is pending. */
    public static RunState read(RunPaths paths) {
        SubmissionFiles files = SubmissionFiles.latest(paths.requiredFolder());
        boolean commands = files.submission()
                .filter(submitted -> submitted.mode().equals(CommandTemplate.Mode.COMMANDS.name()))
                .isPresent();
        InputFile file = new InputFile(paths.launchDirectory(), paths.piped() ? files.list() : paths.jobFile());
        RunState state = new RunState();
        new JobFile(file, commands, Needs.NONE)
                .read(
                        line -> state.apply(new Event.Listed(new Job(
                                state.lastSerial() + 1,
                                line.number(),
                                line.directory(),
                                line.file(),
                                line.arguments(),
                                line.needs(),
                                line.directory(),
                                "",
                                0))),
                        warning -> {});
        return state;
    }
}
