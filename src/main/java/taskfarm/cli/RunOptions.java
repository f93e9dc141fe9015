package taskfarm.cli;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import taskfarm.job.CommandTemplate;

/** The options of a run, as typed. {@link RunArguments} checks them and turns them into values. */
final class RunOptions {
    @Mixin
    RunLocation location = new RunLocation();

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "EXECUTABLE",
            description = "The program that each job runs; none with --commands.")
    @Nullable
    String executable;

    @Option(names = "-np", paramLabel = "N", description = "A master and N-1 workers, as mpirun counts.")
    @Nullable
    Integer ranks;

    @Option(names = "-j", paramLabel = "N", description = "N workers (default: one for each CPU that is granted).")
    @Nullable
    Integer workers;

    @Option(
            names = {"-nostdout", "--nostdout"},
            description = "Discard the jobs' stdout.")
    boolean noStdout;

    @Option(
            names = {"-noexit", "--noexit"},
            description = "Go on after failed jobs, and exit 0 all the same.")
    boolean noExit;

    @Option(names = "--keep-going", description = "Go on after failed jobs, and exit 1 at the end.")
    boolean keepGoing;

    @Option(names = "--max-failures", paramLabel = "N", description = "Start nothing more after N failed jobs.")
    @Nullable
    Integer maxFailures;

    @Option(names = "--resume", description = "Skip the jobs that have succeeded.")
    boolean resume;

    @Mixin
    SelectionOptions only = new SelectionOptions();

    @Option(names = "--redo", description = "Run the selected jobs even where they have succeeded.")
    boolean redo;

    @Option(names = "--retries", paramLabel = "N", description = "Further attempts for a failed job (default: 0).")
    int retries;

    @Option(
            names = "--pack-logs",
            description = "Keep the logs in one file for each host; `scheduler log` prints them.")
    boolean packLogs;

    @Option(names = "--stdin", description = "FILE is the job's stdin instead of its argument.")
    boolean stdin;

    @Option(
            names = "--stderr",
            paramLabel = "inherit|file|merge|none",
            description = "The jobs' stderr goes to the farm's (default), FILE.elog, the .slog, or nowhere.")
    CommandTemplate.Stderr stderr = CommandTemplate.Stderr.INHERIT;

    @Option(names = "--shell", description = "Let /bin/sh expand FILE.")
    boolean shell;

    @Option(names = "--commands", description = "Each line is a bash command; the logs go to the run folder.")
    boolean commands;

    @Option(names = "--quiet", description = "Print no line for each job and worker.")
    boolean quiet;

    @Option(names = "--seed", paramLabel = "N", description = "The key of the jobs' seeds (default: drawn).")
    @Nullable
    Long seed;

    @Option(names = "--walltime", paramLabel = "D", description = "The time that the run has.")
    @Nullable
    Duration walltime;

    @Option(names = "--grace", paramLabel = "D", description = "The time from TERM to KILL (default: 10s).")
    Duration grace = Duration.ofSeconds(10);

    @Option(
            names = {"--hostfile", "-machinesfile"},
            paramLabel = "FILE",
            description = "Run on these hosts, through ssh.")
    @Nullable
    String hostfile;

    @Option(
            names = "--host-timeout",
            paramLabel = "D",
            description = "The silence after which a host counts as lost (default: 2m).")
    Duration hostTimeout = Duration.ofMinutes(2);

    @Option(names = "--stay", description = "Wait for added jobs until `cancel`; implies --keep-going.")
    boolean stay;

    @Option(names = "--builds", paramLabel = "FILE", description = "Other builds of the executable to choose from.")
    @Nullable
    String builds;

    @Option(names = "--same-build", description = "A job's further attempts keep its build.")
    boolean sameBuild;

    @Option(
            names = "--strict",
            description = "Run commands under bash -e -o pipefail, and fail a job whose leftovers had to be killed.")
    boolean strict;

    @Option(
            names = "--limit",
            paramLabel = "NAME=N",
            description = "Run at most N jobs of that name= at once; repeatable.")
    List<String> limits = new ArrayList<>();

    @Option(names = "--scratch", description = "Give each attempt a TMPDIR of its own, and remove it afterwards.")
    boolean scratch;

    @Option(
            names = "--host-setup",
            paramLabel = "TEXT",
            description = "A shell line to run on each host before its first job.")
    List<String> hostSetUp = new ArrayList<>();

    @Option(
            names = "--release-idle",
            description = "Give hosts back to the batch system once no job that is left needs them.")
    boolean releaseIdle;

    @Option(names = "--pin", description = "Bind each job to its own cores.")
    boolean pin;

    @Mixin
    DefaultSettings defaults = new DefaultSettings();
}
