package taskfarm.workflow.run;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import taskfarm.input.JobLine;
import taskfarm.job.Build;
import taskfarm.job.PathNames;
import taskfarm.job.Raw;
import taskfarm.job.Recipe;
import taskfarm.job.UserError;

/** Keeps logs from overwriting the job file or an executable, which may well be the log of an earlier run. */
final class OwnFiles {
    private final Recipe recipe;
    private final List<String> namedLikeLogs = new ArrayList<>();

    OwnFiles(RunPlace place, Recipe recipe) {
        this.recipe = recipe;
        if (recipe.mode() != Recipe.Mode.COMMANDS) {
            add(place.jobPath());
            for (Build build : recipe.builds()) {
                add(build.path());
            }
        }
    }

    /** A mistake is a {@link UserError} without its place. */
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
        if ((real.endsWith(".slog") && recipe.keepsStdout())
                || (real.endsWith(".elog") && recipe.stderr() == Recipe.Stderr.FILE)) {
            namedLikeLogs.add(real);
        }
    }

    private boolean mayBeLogOf(JobLine line, String own) {
        String name = PathNames.lastPart(own);
        String stem = PathNames.lastPart(line.file());
        if (!name.startsWith(stem) || !name.substring(stem.length()).matches("(\\.\\d+)*\\.[se]log")) {
            return false;
        }
        String directory = PathNames.resolve(recipe.launchDirectory(), line.directory());
        try {
            return Files.isSameFile(
                    Raw.path(PathNames.resolve(directory, line.file() + name.substring(stem.length()))), Raw.path(own));
        } catch (IOException noSuchLog) {
            return false;
        }
    }
}
