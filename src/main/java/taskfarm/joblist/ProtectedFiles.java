package taskfarm.joblist;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import taskfarm.input.JobLine;
import taskfarm.job.Build;
import taskfarm.job.CommandTemplate;
import taskfarm.journal.RunPaths;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** Keeps logs from overwriting the job file or an executable, which may well be the log of an earlier run. */
final class ProtectedFiles {
    private final CommandTemplate template;
    private final List<String> namedLikeLogs = new ArrayList<>();

    ProtectedFiles(RunPaths paths, CommandTemplate template) {
        this.template = template;
        if (template.hasLogsBesideJobs()) {
            add(paths.jobPath());
            for (Build build : template.builds()) {
                add(build.path());
            }
        }
    }

    /** Refuses a line whose log could overwrite one of them. The caller adds the file and line to the error. */
    void protectFrom(JobLine line) {
        for (int i = 0; i < namedLikeLogs.size(); i++) {
            String own = namedLikeLogs.get(i);
            if (mayBeLogOf(line, own)) {
                throw new UserError("this job's log could overwrite " + own + ", which the run needs; rename that");
            }
        }
    }

    private void add(String name) {
        String real;
        try {
            real = Raw.of(Raw.path(name).toRealPath());
        } catch (IOException pipeOrMissing) {
            return;
        }
        if ((real.endsWith(".slog") && template.keepsStdout())
                || (real.endsWith(".elog") && template.stderr() == CommandTemplate.Stderr.FILE)) {
            namedLikeLogs.add(real);
        }
    }

    private boolean mayBeLogOf(JobLine line, String own) {
        String name = PathNames.lastPart(own);
        String stem = PathNames.lastPart(line.file());
        if (!name.startsWith(stem) || !name.substring(stem.length()).matches("(\\.\\d+)*\\.[se]log")) {
            return false;
        }
        String directory = PathNames.resolve(template.launchDirectory(), line.directory());
        try {
            return Files.isSameFile(
                    Raw.path(PathNames.resolve(directory, line.file() + name.substring(stem.length()))), Raw.path(own));
        } catch (IOException noSuchLog) {
            return false;
        }
    }
}
