package taskfarm.workflow.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import taskfarm.batch.Backend;
import taskfarm.batch.BatchRequest;
import taskfarm.batch.NodeNeeds;
import taskfarm.client.Allocations;
import taskfarm.client.Cancellation;
import taskfarm.client.RunHandle;
import taskfarm.job.Build;
import taskfarm.job.Job;
import taskfarm.joblist.RunConfig;
import taskfarm.journal.JsonFiles;
import taskfarm.journal.RunPaths;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.Units;
import taskfarm.os.UserError;

/** Sizes a run that has been checked, and queues all the batch jobs of its chain. */
public final class Submitter {
    public static final int LONGEST_CHAIN = 100;
    public static final int MOST_BATCH_JOBS = 1000;

    private final RunLauncher launcher;
    private final RunConfig config;
    private final BatchSettings choices;
    private final Backend backend;
    private final SubmissionFiles files;
    private final BatchPlan plan;
    private final int jobs;
    private final NodeNeeds needs;
    private final Notices notices;

    /**
     * @param config for a piped list, its job file is a saved copy of the list
     * @param workers the limit that {@code -j} sets, or 0
     */
    public Submitter(
            RunLauncher launcher,
            RunConfig config,
            List<Job> toRun,
            int workers,
            BatchSettings choices,
            Notices notices) {
        if (choices.allocations() > 0 && config.policy().releaseIdle()) {
            throw new UserError(
                    "--release-idle is for one allocation; --allocations ends idle ones by itself, so leave it out");
        }
        this.launcher = launcher;
        this.config = config;
        this.backend = backend(choices.backend(), launcher.environment(), notices);
        this.choices = choices.withQueueOfDirectives(backend.name());
        this.files = SubmissionFiles.latest(config.paths().requiredFolder()).next();
        this.plan = BatchPlan.of(backend, this.choices, config, toRun, workers, notices);
        this.jobs = toRun.size();
        this.needs = NodeNeeds.of(toRun);
        this.notices = notices;
        backend.warnings(batchRequest(1)).forEach(notices::warn);
        if (choices.allocations() > 0) {
            notices.note(plan.bound(backend, this.choices));
        }
        if (choices.allocations() > 1
                && choices.chain() == 0
                && toRun.stream().anyMatch(job -> job.needs().mayWait())) {
            notices.warn("an allocation ends when it has waited a minute for prerequisites, and none would follow it;"
                    + " if a narrow stage comes before a wide one, give --chain 1 or more");
        }
        if (choices.allocations() > Math.max(1, jobs) && !config.policy().stay()) {
            notices.warn("--allocations is more than the " + Units.count(jobs, "job") + " can use; give at most that");
        }
        if (choices.allocations() > 1 && backend.name().equals("local") && workers == 0) {
            notices.warn(
                    "--backend local: each allocation will use all of this host's CPUs; give each its share with -j");
        }
    }

    /** Where the run folder's last master found the executable with this name, if it is still there. */
    public static Optional<String> foundEarlier(RunPaths paths, String executable) {
        return Optional.ofNullable(
                        BatchPlan.latestGeneration(paths.requiredFolder()).began())
                .map(began -> began.template().builds().get(0))
                .filter(build -> build.executable().equals(executable) && Files.isExecutable(Raw.path(build.path())))
                .map(Build::path);
    }

    public String backendName() {
        return backend.name();
    }

    /** The script of the chain's first batch job. The others differ only in their number. */
    public String script() {
        return backend.script(batchRequest(1));
    }

    /** Queues every batch job of the chain, and stores the shell line that would submit the rest of the run. */
    public SubmittedRun submit(String resumeCommand) {
        script();
        RunHandle earlier = new RunHandle(config.paths(), launcher.environment());
        earlier.requireVacant();
        new Cancellation(earlier, notices).removeStranded();
        int masterBefore = files.folder().latestMaster();
        Submission submission = new Submission(
                backend.name(),
                choices.batchJobs(),
                List.of(),
                jobs,
                config.resume(),
                masterBefore,
                resumeCommand,
                config.template().mode().name(),
                choices.allocations());
        files.create(submission);
        SubmittedRun run = new SubmittedRun(config.paths(), files, launcher.environment(), notices);
        List<String> ids = new ArrayList<>();
        try {
            keepPipedList();
            while (ids.size() < submission.links() && files.end().isEmpty()) {
                int position = ids.size() + 1;
                String after = position <= choices.lanes() ? "" : ids.get(position - choices.lanes() - 1);
                ids.add(backend.submit(batchRequest(position), files.script(position), after));
                files.write(submission.with(ids));
            }
        } catch (UserError | FarmError e) {
            cancelAll(ids);
            files.end(ExitStatus.of(e), String.valueOf(e.getMessage()));
            throw e;
        }
        if (ids.isEmpty()) {
            throw new UserError(files.folder().name() + ": it was cancelled while it was being submitted");
        }
        // A batch job that ended the chain meanwhile didn't know all the ids, so the rest are cancelled here.
        if (files.end().isPresent()) {
            new Allocations(files, submission.with(ids), launcher.environment())
                    .removeQueued(position -> true, notices);
        }
        return run;
    }

    private void cancelAll(List<String> ids) {
        for (int i = ids.size() - 1; i >= 0; i--) {
            backend.cancel(ids.get(i), notices);
        }
    }

    private void keepPipedList() {
        try {
            if (config.paths().piped()) {
                Files.copy(
                        Raw.path(config.paths().jobPath()),
                        Raw.path(files.list()),
                        StandardCopyOption.REPLACE_EXISTING);
            }
        } catch (IOException e) {
            throw JsonFiles.unwritable(files.list(), e);
        }
    }

    private BatchRequest batchRequest(int position) {
        List<String> options = new ArrayList<>();
        // Not every site lets a compute node ask when the allocation ends, and the local backend has no other limit.
        if (!plan.size().walltime().isZero() && !BatchPlan.directivesGiveTime(backend, choices)) {
            options.add("--walltime=" + BatchSettings.formatExactly(plan.size().walltime()));
        }
        options.add(SubmittedJob.OPTION + "=" + files.number() + "." + position);
        List<String> command = new ArrayList<>(List.of(launcher.schedulerPath()));
        if (config.paths().piped()) {
            // The saved list is piped in again, so that its jobs have the same identity as in a run piped by hand.
            command.addAll(0, List.of("/bin/bash", "-c", "exec \"$@\" <\"$0\"", files.list()));
        }
        command.addAll((config.paths().piped() ? launcher.withJobFile("-") : launcher).runWords(options));
        String name = config.paths().piped() ? "" : PathNames.lastPart(launcher.jobFile());
        return new BatchRequest(
                plan.size().nodes(),
                plan.size().cpusPerNode(),
                needs,
                plan.size().walltime(),
                choices.queue(),
                choices.account(),
                choices.jobName().isEmpty() ? name : choices.jobName(),
                plan.directives(),
                choices.setup(),
                launcher.directory(),
                choices.allocations() == 0 ? files.output() : files.outputOfLane((position - 1) % choices.lanes() + 1),
                command,
                choices.allocations() > 0);
    }

    private static Backend backend(String name, Map<String, String> environment, Notices notices) {
        // A run that a job submits has an allocation of its own, not that job's share.
        Map<String, String> outside = new HashMap<>(environment);
        outside.keySet().removeIf(variable -> variable.matches("SCHEDULER_(JOB|CORES)"));
        if (!name.isEmpty()) {
            return Backend.named(name, name.equalsIgnoreCase("local") ? environment : outside);
        }
        Backend detected = Backend.detect(outside)
                .orElseThrow(() -> new UserError("no batch system found: none of sbatch, qsub and bsub is on PATH;"
                        + " load its module, or give --backend local to run detached on this host"));
        List<String> commands = Backend.submitCommands(outside);
        if (commands.size() > 1) {
            notices.note(String.join(" and ", commands) + " are on PATH; chose " + detected.name()
                    + ", and --backend names another system");
        }
        return detected;
    }
}
