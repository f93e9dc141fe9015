package taskfarm.workflow.run;

import java.util.Optional;
import taskfarm.input.JobFile;
import taskfarm.input.JobLine;
import taskfarm.input.JobSyntax;
import taskfarm.input.Lines;
import taskfarm.job.Job;
import taskfarm.job.Recipe;
import taskfarm.job.UserError;
import taskfarm.schedule.JobRecord;
import taskfarm.schedule.RunState;

/** Turns the lines that are appended to a live run into jobs, with serials and logs of their own. */
final class Newcomers {
    private final Recipe recipe;
    private final JobSyntax syntax;
    private final Identities identities;
    private final OwnFiles ownFiles;
    private final LogNames logs;
    private final HashIndex usedLogs;
    private int lastSerial;
    private int jobs;

    /** It may be made while the master runs: it reads only the list, which nothing but its own jobs will change. */
    Newcomers(RunState state, RunRequest request) {
        this.recipe = request.recipe();
        this.ownFiles = new OwnFiles(request.place(), recipe);
        this.syntax =
                JobFile.syntax(recipe.launchDirectory(), recipe.mode() == Recipe.Mode.COMMANDS, request.defaults());
        this.identities = new Identities(recipe);
        this.lastSerial = state.lastSerial();
        this.logs = LogNames.inUse(state, recipe, 0);
        this.usedLogs = new HashIndex(lastSerial);
        for (int serial = 1; serial <= lastSerial; serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed()) {
                usedLogs.put(hashOfLog(record.job()), serial);
                jobs++;
            }
        }
    }

    /** Empty for a comment. A mistake is a {@link UserError} without its place. */
    Optional<Job> job(String text, int number) {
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
        boolean repeats = recipe.mode() != Recipe.Mode.COMMANDS && usedLogs.put(hashOfLog(job), lastSerial) != 0;
        return Optional.of(logs.assign(repeats ? job.numbered(lastSerial, 1) : job));
    }

    int lastSerial() {
        return lastSerial;
    }

    private static long hashOfLog(Job job) {
        return Identities.hashOfLog(job, job.logStem());
    }
}
