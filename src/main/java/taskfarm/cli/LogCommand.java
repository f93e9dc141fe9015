package taskfarm.cli;

import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.client.LogPrinter;
import taskfarm.client.RunHandle;
import taskfarm.client.RunStatus;
import taskfarm.job.Job;
import taskfarm.job.Selection;
import taskfarm.os.ExitStatus;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.report.Phrases;
import taskfarm.report.StatusText;
import taskfarm.state.JobRecord;

@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        description = "Print the jobs' output, in job-file order.")
final class LogCommand implements Callable<Integer> {
    private static final Duration WHILE_QUEUED = Duration.ofSeconds(1);

    @Mixin
    RunLocation location = new RunLocation();

    @Mixin
    SelectionOptions only = new SelectionOptions();

    @Option(
            names = {"-f", "--follow"},
            description = "Stay with each job until it has ended, as tail -f would.")
    boolean follow;

    @Option(
            names = "--stderr",
            description = "Print the .elog, or else the last lines of stderr that a failure has kept.")
    boolean stderr;

    private final Map<LogPrinter.Printed, List<Job>> outcomes = new EnumMap<>(LogPrinter.Printed.class);

    @Override
    public Integer call() {
        Selection selection = only.selection();
        RunHandle run = location.allowingFolder().handle();
        run.awaitLaunch();
        RunStatus status = follow ? onceListed(run) : withJournal(run);
        List<JobRecord> jobs = run.select(selection);
        if (jobs.isEmpty()) {
            throw selection.matchesNothing(location.jobFile);
        }
        if (jobs.stream().anyMatch(job -> status.logs().isShared(job.job()))) {
            status.logs().warnings(location.jobFile).forEach(Console::warn);
        }
        boolean headed = jobs.size() > 1 && ThisProcess.isTerminal(1);
        int printed = Answer.print(out -> {
            LogPrinter printer = new LogPrinter(run, status, stderr, follow, out);
            for (JobRecord job : jobs) {
                if (headed && (follow || job.attempts() > 0)) {
                    out.write(Raw.bytes("\n==> " + Phrases.job(job.job()) + " <==\n"));
                }
                outcomes.computeIfAbsent(printer.print(job.job().serial()), none -> new ArrayList<>())
                        .add(job.job());
            }
        });
        return printed == ExitStatus.OK ? tellWhatIsMissing() : printed;
    }

    /** A master has recorded its list and its selection before any host joins it. */
    private static RunStatus onceListed(RunHandle run) {
        RunStatus status = run.status();
        while (!status.phase().isOver()
                && !(status.phase().hasMaster() && status.state().costMeter().mostHeldCores() > 0)) {
            Threads.pause(WHILE_QUEUED);
            status = run.status();
        }
        return status.phase().isOver() ? run.statusOfJournal() : status;
    }

    /** The logs of the run before a queued one must not pass for its own. */
    private static RunStatus withJournal(RunHandle run) {
        RunStatus status = run.status();
        if (run.ownJournal().isPresent()) {
            return status;
        } else if (status.phase().isOver()) {
            return run.statusOfJournal();
        }
        throw new UserError(run.folder().name() + ": its jobs have no output yet (" + StatusText.oneLine(status)
                + "); --follow waits for it");
    }

    /** Output that is joined into one file must not pass for whole where a part of it is lost. */
    private int tellWhatIsMissing() {
        tell(LogPrinter.Printed.NEVER_RAN, "no attempt has written any yet");
        tell(
                LogPrinter.Printed.NO_FILE_FOR_STDERR,
                "the journal keeps only a failure's last lines, and under --stderr merge they are in the log; --stderr file keeps all");
        tell(
                LogPrinter.Printed.NOT_KEPT,
                "the run discarded it, or its log is damaged or can't be read from here; `scheduler results --columns line,log` names the logs");
        return outcomes.containsKey(LogPrinter.Printed.NOT_KEPT) ? ExitStatus.JOBS_FAILED : ExitStatus.OK;
    }

    private void tell(LogPrinter.Printed outcome, String why) {
        List<Job> jobs = outcomes.get(outcome);
        if (jobs != null) {
            Console.warn("no " + (stderr ? "stderr" : "output") + " of "
                    + (jobs.size() == 1 ? "" : jobs.size() + " jobs, such as ") + Phrases.job(jobs.get(0)) + ": "
                    + why);
        }
    }
}
