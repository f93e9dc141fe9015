package taskfarm.client;

import java.io.IOException;
import java.nio.file.Files;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
import taskfarm.journal.Log;
import taskfarm.journal.Packs;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.state.JobRecord;
import taskfarm.state.PackedLogs;
import taskfarm.state.RunState;

/** Where each job's output is today, even where the tree has moved. It holds for the state as it was when this was made. */
public final class JobLogs {
    private final RunState state;
    private final String jobFolder;
    private final String logFolder;
    private final @Nullable KeptStderr keptStderr;
    private final Packs packs;
    private @Nullable SharedLogs shared;

    /**
     * @param jobFolder where the job file is today; empty for where it was
     * @param logFolder the folder for packs, and for the logs of {@code --commands}
     * @param keptStderr null where there is no journal
     */
    JobLogs(RunState state, String jobFolder, String logFolder, @Nullable KeptStderr keptStderr, Packs packs) {
        this.packs = packs;
        this.state = state;
        this.jobFolder = jobFolder;
        this.logFolder = logFolder;
        this.keptStderr = keptStderr;
    }

    /** For a state without a run folder. */
    public static JobLogs of(RunState state) {
        Event.Began began = state.began();
        return new JobLogs(state, "", began == null ? "" : began.template().logFolder(), null, packsOf(state));
    }

    static Packs packsOf(RunState state) {
        return new Packs(chunk -> {
            JobRecord job = state.find(chunk.serial());
            return job == null
                    || job.lastAttemptId() != chunk.attemptId()
                    || !state.packedLogs().hasPlace(chunk.serial());
        });
    }

    /** The job file's folder, or empty where that is unknown. */
    public String jobFolder() {
        Event.Began began = state.began();
        return jobFolder.isEmpty() && began != null ? began.template().jobFolder() : jobFolder;
    }

    public String directoryOf(Job job) {
        return PathNames.resolve(jobFolder(), job.place());
    }

    /** The stdout of the job's latest attempt; empty where it has had none, or the farm has not kept it. */
    public Optional<Log> stdout(JobRecord job) {
        return log(job, false);
    }

    /** The same for stderr, which is kept only under {@code --stderr file}. */
    public Optional<Log> stderr(JobRecord job) {
        return log(job, true);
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
    public boolean isWritten(JobRecord job, Log log) {
        if (log.isPacked()) {
            return true;
        }
        Outcome outcome = job.outcome();
        if (outcome != null && (outcome.exit() != null || outcome.signal() != null)) {
            return outcome.cause() != Cause.CANNOT_START;
        }
        Event.Began master = state.masterOf(job);
        try {
            return master != null
                    && !Files.getLastModifiedTime(Raw.path(log.file()))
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
            shared = new SharedLogs(state, began == null || began.template().hasLogsBesideJobs());
        }
        return shared.isShared(job);
    }

    /** What the user should know of logs that are not one job's alone. */
    public List<String> warnings(String jobFile) {
        Event.Began began = state.began();
        return began == null ? List.of() : SharedLogs.warnings(state, began.template(), jobFile);
    }

    private Optional<Log> log(JobRecord job, boolean stderr) {
        Event.Began master = state.masterOf(job);
        if (master == null || job.state() == State.NOT_STARTED) {
            return Optional.empty();
        }
        Invocation invocation = new Invocation(today(master), job.job(), job.build(), job.cores());
        if (stderr ? invocation.packsStderr() : invocation.packsStdout()) {
            return Optional.of(packs.log(job.job().serial(), packedParts(job), stderr));
        }
        return Optional.ofNullable(stderr ? invocation.errorLog() : invocation.log())
                .map(name -> Log.inFile(
                        PathNames.resolve(job.job().place().equals(".") ? jobFolder() : directoryOf(job.job()), name)));
    }

    private List<Packs.Part> packedParts(JobRecord job) {
        List<Packs.Part> parts = new ArrayList<>();
        for (PackedLogs.Part part : state.packedLogs().of(job)) {
            Event.Began master = state.masterOf(part.attemptId());
            if (master != null && master.template().packsLogs()) {
                parts.add(new Packs.Part(today(master), part.host(), part.attemptId(), part.place()));
            }
        }
        return parts;
    }

    private CommandTemplate today(Event.Began master) {
        return master.template().inGeneration(logFolder, master.template().seedKey());
    }
}
