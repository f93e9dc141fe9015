package taskfarm.cli;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import taskfarm.input.BuildsFile;
import taskfarm.input.Executables;
import taskfarm.input.InputFile;
import taskfarm.input.Quantities;
import taskfarm.job.Build;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Selection;
import taskfarm.joblist.RunConfig;
import taskfarm.journal.RunPaths;
import taskfarm.os.Shell;
import taskfarm.os.UserError;
import taskfarm.schedule.Policy;

/** Checks a run's options against each other, and turns them into values. */
record RunArguments(RunOptions options, List<String> arguments, Map<String, String> environment) {
    static final int MAX_WORKERS = 1_000_000;
    private static final int MAX_RETRIES = 1000;

    RunConfig config(int coresPerWorker, Set<String> resumesBatchJobs) {
        return config(coresPerWorker, resumesBatchJobs, 0);
    }

    /** @param allocation see {@link Policy} */
    RunConfig config(int coresPerWorker, Set<String> resumesBatchJobs, int allocation) {
        RunPaths paths = options.location.paths();
        refuseIf(
                options.hostTimeout.compareTo(Duration.ofSeconds(1)) < 0,
                "--host-timeout: hosts would be lost at every hiccup; give at least 1s");
        refuseIf(
                options.walltime != null && options.walltime.isZero(),
                "--walltime: that is no time at all; give the time that is left");
        refuseIf(
                options.stay && paths.piped(),
                "--stay: lines can't be added to a piped list; give a job file, which may be empty");
        refuseIf(
                options.stay && options.releaseIdle,
                "--release-idle would give back the hosts that --stay keeps for later jobs; give one of them");
        Selection selection = options.only.selection(options.redo);
        return new RunConfig(
                paths,
                template(paths),
                options.defaults.needs(),
                policy(coresPerWorker, allocation),
                options.resume || !selection.isAll(),
                selection,
                options.redo,
                resumesBatchJobs,
                options.seed,
                options.hostTimeout,
                hostSetUp());
    }

    /** 0 where the hosts' CPUs decide. */
    int workers() {
        refuseIf(options.ranks != null && options.workers != null, "-np and -j both set the workers; give one of them");
        if (options.ranks != null) {
            return Math.max(1, inRange("-np", options.ranks, 1, MAX_WORKERS) - 1);
        }
        return inRange("-j", options.workers, 1, MAX_WORKERS);
    }

    /** 0 for an option that wasn't given. */
    static int inRange(String option, @Nullable Integer value, int least, int most) {
        if (value == null) {
            return 0;
        }
        refuseIf(
                value < least || value > most,
                option + ": " + value + " is out of range; give a number from " + least + " to " + most);
        return value;
    }

    Executables executables(String launchDirectory) {
        return new Executables(launchDirectory, environment.getOrDefault("PATH", "/usr/bin:/bin"));
    }

    private CommandTemplate template(RunPaths paths) {
        CommandTemplate.Mode mode = options.shell ? CommandTemplate.Mode.SHELL : CommandTemplate.Mode.DIRECT;
        return new CommandTemplate(
                paths.launchDirectory(),
                paths.jobFolder(),
                options.commands ? shellForCommands() : builds(paths.launchDirectory()),
                arguments,
                options.commands ? CommandTemplate.Mode.COMMANDS : mode,
                options.stdin,
                !options.noStdout,
                options.stderr,
                "",
                0,
                options.strict,
                options.scratch,
                options.packLogs ? 1 : 0);
    }

    private List<Build> shellForCommands() {
        refuseIf(
                options.executable != null || !arguments.isEmpty(),
                "--commands: each line is a whole command; leave out the executable and its arguments");
        refuseIf(
                options.stdin || options.shell || options.builds != null,
                "--commands: a command has no FILE and no build; leave out --stdin, --shell and --builds");
        return List.of(Build.ofCommandLine("/bin/bash", "/bin/bash"));
    }

    private List<Build> builds(String launchDirectory) {
        String typed = options.executable;
        if (typed == null) {
            throw new UserError("the executable is missing; type `scheduler JOBFILE EXECUTABLE`, or give --commands"
                    + " where each line is a shell command");
        }
        Executables executables = executables(launchDirectory);
        Build first = Build.ofCommandLine(typed, executables.find(typed));
        if (options.builds == null) {
            refuseIf(options.sameBuild, "--same-build: there is only one build; name others with --builds");
            return List.of(first);
        }
        return BuildsFile.read(new InputFile(launchDirectory, options.builds), first, executables);
    }

    private Policy policy(int coresPerWorker, int allocation) {
        return new Policy(
                onFailure(),
                inRange("--max-failures", options.maxFailures, 1, Integer.MAX_VALUE),
                inRange("--retries", options.retries, 0, MAX_RETRIES),
                options.grace,
                options.stay,
                options.sameBuild,
                options.pin,
                coresPerWorker,
                limits(),
                options.releaseIdle,
                allocation);
    }

    private String hostSetUp() {
        StringJoiner lines = new StringJoiner(" && ");
        for (String line : options.hostSetUp) {
            lines.add(options.hostSetUp.size() == 1 ? line : "eval " + Shell.quote(line));
        }
        return lines.toString();
    }

    private Map<String, Integer> limits() {
        Map<String, Integer> limits = new HashMap<>();
        for (String limit : options.limits) {
            int equals = limit.lastIndexOf('=');
            refuseIf(
                    equals < 1,
                    "--limit: `" + limit + "` lacks a name or a number; write one such as --limit matlab=4");
            try {
                limits.put(limit.substring(0, equals), Quantities.count(limit.substring(equals + 1), 1, MAX_WORKERS));
            } catch (UserError mistake) {
                throw mistake.at("--limit");
            }
        }
        return limits;
    }

    private Policy.OnFailure onFailure() {
        refuseIf(
                (options.noExit ? 1 : 0) + (options.keepGoing ? 1 : 0) + (options.maxFailures == null ? 0 : 1) > 1,
                "-noexit, --keep-going and --max-failures exclude each other; give one of them");
        if (options.maxFailures != null) {
            return Policy.OnFailure.DRAIN;
        }
        if (options.noExit) {
            return Policy.OnFailure.IGNORE;
        }
        return options.keepGoing || options.stay ? Policy.OnFailure.KEEP_GOING : Policy.OnFailure.STOP;
    }

    private static void refuseIf(boolean wrong, String message) {
        if (wrong) {
            throw new UserError(message);
        }
    }
}
