package taskfarm.client;

import java.io.IOException;
import java.nio.file.Files;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.joblist.SharedLogs;
import taskfarm.journal.KeptStderr;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Where each job's output is today, even where the tree has moved. It holds for the state as it was when this was made. */
public final class JobLogs {
    private final RunState state;
    private final String jobFolder;
    private final String commandLogs;
    private final @Nullable KeptStderr keptStderr;
    private @Nullable SharedLogs shared;

    /**
     * @param jobFolder where the job file is today; empty for where it was
     * @param commandLogs the folder for the logs of {@code --commands}
     * @param keptStderr null where there is no journal
     */
    JobLogs(RunState state, String jobFolder, String commandLogs, @Nullable KeptStderr keptStderr) {
        this.state = state;
        this.jobFolder = jobFolder;
        this.commandLogs = commandLogs;
        this.keptStderr = keptStderr;
    }

    /** For a state without a run folder. */
    public static JobLogs of(RunState state) {
        Event.Began began = state.began();
        return new JobLogs(state, "", began == null ? "" : began.template().commandLogs(), null);
    }

    /** The job file's folder, or empty where that is unknown. */
    public String jobFolder() {
        Event.Began began = state.began();
        return jobFolder.isEmpty() && began != null ? began.template().jobFolder() : jobFolder;
    }

    public String directoryOf(Job job) {
        return PathNames.resolve(jobFolder(), job.place());
    }

    /** The file for the stdout of the job's latest attempt; empty where it has had none, or the farm opened no file. */
    public Optional<String> stdout(JobRecord job) {
        return file(job, Invocation::log);
    }

    /** The same for stderr, which has a file only under {@code --stderr file}. */
    public Optional<String> stderr(JobRecord job) {
        return file(
                job, invocation -> invocation.stderr() == CommandTemplate.Stderr.FILE ? invocation.errorLog() : null);
    }

    /** The last lines of stderr, which the journal has only of an attempt that failed. */
    public String keptStderr(JobRecord job) {
        return keptStderr == null || !job.hasKeptStderr()
                ? ""
                : keptStderr.of(job.job().serial(), job.lastAttemptId());
    }

    /**
     * Whether the job's latest attempt has opened this log of its. One that an earlier run left behind would pass for a
     * result, and an attempt is recorded before its process starts.
     */
    public boolean isWritten(JobRecord job, String log) {
        Outcome outcome = job.outcome();
        if (outcome != null && (outcome.exit() != null || outcome.signal() != null)) {
            return outcome.cause() != Cause.CANNOT_START;
        }
        Event.Began master = state.masterOf(job);
        try {
            return master != null
                    && !Files.getLastModifiedTime(Raw.path(log))
                            .toInstant()
                            .isBefore(master.time().truncatedTo(ChronoUnit.SECONDS));
        } catch (IOException missing) {
            return false;
        }
    }

    /** Whether identical lines write this job's log too. */
    public boolean isShared(Job job) {
        Event.Began began = state.began();
        if (shared == null) {
            shared = new SharedLogs(
                    state,
                    began == null
                            ? CommandTemplate.Mode.DIRECT
                            : began.template().mode());
        }
        return shared.isShared(job);
    }

    /** What the user should know of logs that are not one job's alone. */
    public List<String> warnings(String jobFile) {
        Event.Began began = state.began();
        return began == null ? List.of() : SharedLogs.warnings(state, began.template(), jobFile);
    }

    private Optional<String> file(JobRecord job, Function<Invocation, @Nullable String> which) {
        Event.Began master = state.masterOf(job);
        if (master == null || job.state() == State.NOT_STARTED) {
            return Optional.empty();
        }
        CommandTemplate template =
                master.template().inGeneration(commandLogs, master.template().seedKey());
        return Optional.ofNullable(which.apply(new Invocation(template, job.job(), job.build(), job.cores())))
                .map(name ->
                        PathNames.resolve(job.job().place().equals(".") ? jobFolder() : directoryOf(job.job()), name));
    }
}
