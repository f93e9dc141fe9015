package taskfarm.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import taskfarm.client.RunHandle;
import taskfarm.input.Executables;
import taskfarm.input.InputFile;
import taskfarm.input.JobFile;
import taskfarm.joblist.PreflightCheck;
import taskfarm.joblist.RunConfig;
import taskfarm.journal.RunPaths;
import taskfarm.os.ExitStatus;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.workflow.submit.BatchSettings;
import taskfarm.workflow.submit.RunLauncher;
import taskfarm.workflow.submit.SubmittedRun;
import taskfarm.workflow.submit.Submitter;

@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        customSynopsis = "scheduler submit JOBFILE EXECUTABLE [batch options] [options] [-- ARG...]",
        description = "Check the jobs, write a batch script for them and submit it.")
final class SubmitCommand extends JobsCommand {
    @Mixin
    SubmitOptions typed = new SubmitOptions();

    @Override
    public Integer call() throws IOException {
        RunLauncher launcher = typed.launcher(List.of(), arguments);
        BatchSettings choices = typed.choices();
        standInForModule(launcher);
        RunArguments given = new RunArguments(typed.run, arguments, launcher.environment());
        RunConfig config = given.config(1, Set.of());
        RunPaths paths = config.paths();
        paths.requiredFolder();
        if (!typed.batch.dryRun) {
            new RunHandle(paths, launcher.environment()).requireVacant();
        }
        if (!paths.piped()) {
            return submit(launcher, config, given.workers(), choices);
        }
        Path copy = Files.createTempFile("piped-list", "");
        try {
            JobFile.copy(new InputFile(paths.launchDirectory(), paths.jobFile()), copy);
            return submit(launcher, config.reading(Raw.of(copy)), given.workers(), choices);
        } catch (UserError mistake) {
            throw new UserError(String.valueOf(mistake.getMessage()).replace(Raw.of(copy), paths.jobFile()));
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    /**
     * A program that only {@code --setup} puts on PATH can't be found before the batch job runs. So that the jobs keep
     * their identity, they are checked with the one that the last run found, where there is one.
     */
    private void standInForModule(RunLauncher launcher) {
        String name = typed.run.executable;
        if (typed.batch.setup.isEmpty() || name == null || name.contains("/")) {
            return;
        }
        try {
            new Executables(launcher.directory(), launcher.environment().getOrDefault("PATH", "")).find(name);
        } catch (UserError missing) {
            Console.warn("`" + name + "` is not on PATH here; the batch job will look for it after --setup");
            typed.run.executable =
                    Submitter.foundEarlier(launcher.paths(), name).orElse("/bin/true");
        }
    }

    private int submit(RunLauncher launcher, RunConfig config, int workers, BatchSettings choices) {
        String resumeCommand = resumeCommand("submit", !typed.run.resume);
        PreflightCheck check = CheckCommand.check(config, resumeCommand);
        if (!check.passed()) {
            throw new UserError(String.join("\n", check.lines()) + "; nothing was submitted");
        }
        Submitter submitter = new Submitter(launcher, config, check.toRun(), workers, choices, Console.TERMINAL);
        if (typed.batch.dryRun) {
            return Answer.print(out -> out.write(Raw.bytes(submitter.script())));
        }
        WaitDisplay display = typed.batch.await ? new WaitDisplay() : null;
        SubmittedRun run = submitter.submit(resumeCommand);
        List<String> ids = run.batchJobs();
        int first = Math.min(run.lanes(), ids.size());
        Console.out("Submitted batch job " + String.join(", ", ids.subList(0, first)) + " to " + submitter.backendName()
                + (ids.size() == first
                        ? ""
                        : ", to be followed by " + String.join(", ", ids.subList(first, ids.size())))
                + "; its output goes to " + run.output() + "\n");
        return display == null ? ExitStatus.OK : display.await(run);
    }
}
