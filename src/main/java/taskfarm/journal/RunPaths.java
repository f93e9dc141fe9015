package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/**
 * Where a run's files are.
 *
 * @param jobFile as typed
 * @param jobFolder the job file's folder, without symbolic links; the launch directory for a piped list
 * @param folder null for a piped list without {@code --run-dir}
 * @param folderWasNamed whether {@code --run-dir} was given
 */
public record RunPaths(
        String launchDirectory,
        String jobFile,
        boolean piped,
        String jobFolder,
        @Nullable RunFolder folder,
        boolean folderWasNamed) {

    public static RunPaths of(String launchDirectory, String jobFile, @Nullable String runDir) {
        if (jobFile.isEmpty() || "".equals(runDir)) {
            throw new UserError((jobFile.isEmpty() ? "JOBFILE" : "--run-dir")
                    + ": the name is empty; check that the variable behind it is set");
        }
        String absolute = PathNames.resolve(launchDirectory, jobFile);
        boolean piped = jobFile.equals("-") || isStream(absolute);
        String jobFolder = piped ? launchDirectory : real(PathNames.parent(absolute));
        RunFolder folder = null;
        if (runDir != null) {
            folder = new RunFolder(PathNames.resolve(launchDirectory, runDir));
        } else if (!piped) {
            folder = new RunFolder(PathNames.normalize(jobFolder + "/" + PathNames.lastPart(absolute)) + ".run");
        }
        return new RunPaths(launchDirectory, jobFile, piped, jobFolder, folder, runDir != null);
    }

    /** The job file, absolute. */
    public String jobPath() {
        return jobFile.equals("-") ? "/dev/stdin" : PathNames.resolve(launchDirectory, jobFile);
    }

    public RunFolder requiredFolder() {
        if (folder == null) {
            throw new UserError(jobFile + ": a piped list has no run folder of its own; name one with --run-dir");
        }
        return folder;
    }

    private static boolean isStream(String absolute) {
        if (absolute.equals("/dev/stdin") || absolute.startsWith("/dev/fd/") || absolute.startsWith("/proc/self/fd/")) {
            return true;
        }
        Path path = Raw.path(absolute);
        return !Files.isRegularFile(path) && !Files.isDirectory(path) && Files.exists(path);
    }

    private static String real(String folder) {
        try {
            return Raw.of(Raw.path(folder).toRealPath());
        } catch (IOException missing) {
            return PathNames.normalize(folder);
        }
    }
}
