package taskfarm.workflow.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import taskfarm.batch.Backend;
import taskfarm.batch.BatchRequest;
import taskfarm.batch.NodeNeeds;
import taskfarm.job.Build;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Job;
import taskfarm.job.PathNames;
import taskfarm.job.Raw;
import taskfarm.job.UserError;
import taskfarm.journal.Owner;
import taskfarm.journal.RunFolder;
import taskfarm.workflow.run.RunPlace;
import taskfarm.workflow.run.RunRequest;
import taskfarm.workflow.submit.SubmissionFiles.Submission;

/** Sizes a run that has been checked, and queues it with all the links of its chain. */
public final class Submitter {
    public static final int LONGEST_CHAIN = 100;

    private final RunOrder order;
    private final RunRequest request;
    private final BatchChoices choices;
    private final Backend backend;
    private final SubmissionFiles files;
    private final BatchPlan plan;
    private final int jobs;
    private final NodeNeeds needs;
    private final Consumer<String> notes;

    /**
     * @param request where the list was piped, its job file is a copy of that
     * @param workers the limit that {@code -j} sets, or 0
     */
    public Submitter(
            RunOrder order,
            RunRequest request,
            List<Job> toRun,
            int workers,
            BatchChoices choices,
            Consumer<String> notes) {
        this.order = order;
        this.request = request;
        this.backend = backend(choices.backend(), order.environment(), notes);
        this.choices = choices.withQueueOfDirectives(backend.name());
        this.files = SubmissionFiles.latest(request.place().requiredFolder()).next();
        this.plan = BatchPlan.of(backend, this.choices, request, toRun, workers, notes);
        this.jobs = toRun.size();
        this.needs = NodeNeeds.of(toRun);
        this.notes = notes;
        backend.warnings(link(1)).forEach(warning -> notes.accept("warning: " + warning));
    }

    /** Refuses a run folder whose run is live or queued. */
    public static void requireVacant(RunPlace place, Map<String, String> environment) {
        RunFolder folder = place.requiredFolder();
        SubmissionFiles latest = SubmissionFiles.latest(folder);
        Owner owner = Owner.latest(folder);
        String problem = "";
        if (owner.isLive()) {
            problem = "this run folder is in use by " + owner.describe();
        } else if (latest.number() > 0) {
            Standing standing = new SubmissionWatch(latest, environment).look();
            if (standing instanceof Standing.Waiting waiting) {
                problem = "it is already submitted (" + waiting.text() + ")";
            } else if (standing instanceof Standing.Started started) {
                problem = "it is already submitted, and batch job " + started.id() + " is running";
            }
        }
        if (!problem.isEmpty()) {
            throw new UserError(folder.name() + ": " + problem
                    + "; wait for that run, stop it with `scheduler cancel`, or choose another --run-dir");
        }
    }

    /** Where the run folder's last master found the executable with this name, if it is still there. */
    public static Optional<String> foundEarlier(RunPlace place, String executable) {
        return Optional.ofNullable(
                        BatchPlan.latestGeneration(place.requiredFolder()).began())
                .map(began -> began.recipe().builds().get(0))
                .filter(build -> build.executable().equals(executable) && Files.isExecutable(Raw.path(build.path())))
                .map(Build::path);
    }

    public String backendName() {
        return backend.name();
    }

    /** That of the first link. The others differ only in their number. */
    public String script() {
        return backend.script(link(1));
    }

    /** Queues every link, and keeps the shell line that would submit the rest of the run. */
    public SubmittedRun submit(String resumeCommand) {
        script();
        requireVacant(request.place(), order.environment());
        new SubmissionWatch(SubmissionFiles.latest(files.folder()), order.environment()).removeStranded(notes);
        int masterBefore = files.folder().latestMaster();
        Submission submission = new Submission(
                backend.name(), choices.chain() + 1, List.of(), jobs, request.resume(), masterBefore, resumeCommand);
        files.create(submission);
        SubmittedRun run = new SubmittedRun(request.place(), files, order.environment(), notes);
        List<String> ids = new ArrayList<>();
        try {
            keepPipedList();
            while (ids.size() < submission.links() && files.end().isEmpty()) {
                int link = ids.size() + 1;
                ids.add(backend.submit(link(link), files.script(link), link == 1 ? "" : ids.get(link - 2)));
                files.write(submission.with(ids));
            }
        } catch (UserError | FarmError e) {
            remove(ids);
            files.end(
                    e instanceof UserError ? ExitStatus.USAGE : ExitStatus.FARM_FAILED, String.valueOf(e.getMessage()));
            throw e;
        }
        if (ids.isEmpty()) {
            throw new UserError(files.folder().name() + ": it was cancelled while it was being submitted");
        }
        // A link that ended the chain meanwhile can't have known of them all.
        if (files.end().isPresent()) {
            int started = new SubmissionWatch(files, order.environment()).latestLink(submission);
            remove(ids.subList(Math.min(started, ids.size()), ids.size()));
        }
        return run;
    }

    private void remove(List<String> ids) {
        for (int i = ids.size() - 1; i >= 0; i--) {
            backend.cancel(ids.get(i), notes);
        }
    }

    private void keepPipedList() {
        try {
            if (request.place().piped()) {
                Files.copy(
                        Raw.path(request.place().jobPath()),
                        Raw.path(files.list()),
                        StandardCopyOption.REPLACE_EXISTING);
            }
        } catch (IOException e) {
            throw Stored.unwritable(files.list(), e);
        }
    }

    private BatchRequest link(int link) {
        List<String> options = new ArrayList<>();
        // Not every site lets a compute node ask when the allocation ends, and the local backend has no other limit.
        if (!plan.size().walltime().isZero() && !BatchPlan.directivesGiveTime(backend, choices)) {
            options.add("--walltime=" + BatchChoices.exactly(plan.size().walltime()));
        }
        options.add(ChainLink.OPTION + "=" + files.number() + "." + link);
        List<String> command = new ArrayList<>(List.of(order.launcher()));
        if (request.place().piped()) {
            // Piped in again, the list's jobs are the same jobs as in a run that was piped by hand.
            command.addAll(0, List.of("/bin/bash", "-c", "exec \"$@\" <\"$0\"", files.list()));
        }
        command.addAll((request.place().piped() ? order.withJobFile("-") : order).runWords(options));
        String name = request.place().piped() ? "" : PathNames.lastPart(order.jobFile());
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
                order.directory(),
                files.output(),
                command);
    }

    private static Backend backend(String name, Map<String, String> environment, Consumer<String> notes) {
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
            notes.accept(String.join(" and ", commands) + " are on PATH; chose " + detected.name()
                    + ", and --backend names another system");
        }
        return detected;
    }
}
