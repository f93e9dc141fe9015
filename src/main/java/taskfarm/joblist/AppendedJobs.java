package taskfarm.joblist;

import java.util.Optional;
import taskfarm.input.JobFile;
import taskfarm.input.JobLine;
import taskfarm.input.JobSyntax;
import taskfarm.input.Lines;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Job;
import taskfarm.os.UserError;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Turns the lines that are appended to a live run into jobs, with serials and logs of their own. */
public final class AppendedJobs {
    private final CommandTemplate template;
    private final JobSyntax syntax;
    private final JobIdentity identities;
    private final ProtectedFiles ownFiles;
    private final LogNames logs;
    private final HashIndex usedLogs;
    private int lastSerial;
    private int jobs;
    private boolean isSkipping;

    /**
     * This is safe while the master runs: it reads only the job list, which changes only through this object's jobs.
     */
    public AppendedJobs(RunState state, RunConfig config) {
        this.template = config.template();
        this.ownFiles = new ProtectedFiles(config.paths(), template);
        this.syntax = JobFile.syntax(
                template.launchDirectory(), template.mode() == CommandTemplate.Mode.COMMANDS, config.defaults());
        this.identities = new JobIdentity(template);
        this.lastSerial = state.lastSerial();
        this.logs = LogNames.inUse(state, template, 0);
        this.usedLogs = new HashIndex(lastSerial);
        for (int serial = 1; serial <= lastSerial; serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed()) {
                usedLogs.put(hashOfLog(record.job()), serial);
                jobs++;
            }
        }
    }

    /** Returns empty for a comment. The caller adds the file and line to a {@link UserError}. */
    public Optional<Job> job(String text, int number) {
        JobLine line = syntax.parse(Lines.checked(text), number);
        if (line == null) {
            return Optional.empty();
        }
        if (jobs >= JobFile.MAX_JOBS) {
            throw new UserError("more than the limit of 10 million jobs; start another list");
        }
        ownFiles.protectFrom(line);
        jobs++;
        Job job = identities.job(line, ++lastSerial);
        // Identical lines of a list share a log, but `add --wait` must never get another job's output.
        boolean repeats =
                template.mode() != CommandTemplate.Mode.COMMANDS && usedLogs.put(hashOfLog(job), lastSerial) != 0;
        return Optional.of(logs.assign(repeats ? job.numbered(lastSerial, 1) : job));
    }

    /** Passes over a line that an earlier master has dealt with, or the rest of its command. Returns false for any other. */
    public boolean skip(String text, int number, boolean isDealtWith) {
        boolean skips = isDealtWith || (isSkipping && isInCommand());
        isSkipping = skips;
        try {
            if (skips) {
                syntax.parse(text, number);
            }
        } catch (UserError refusedBefore) {
            // The master that read it first has said so.
        }
        return skips;
    }

    /** Whether the last line was part of a command that goes on in the next. */
    public boolean isInCommand() {
        return syntax.isInCommand();
    }

    public int lastSerial() {
        return lastSerial;
    }

    private static long hashOfLog(Job job) {
        return JobIdentity.hashOfLog(job, job.logStem());
    }
}
