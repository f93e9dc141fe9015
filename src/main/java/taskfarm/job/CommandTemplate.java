package taskfarm.job;

import java.util.List;

/**
 * What the command line says about turning any job into a process.
 *
 * @param jobFolder the job file's folder; the launch directory for a piped list
 * @param builds the default build first
 * @param arguments the command line's {@code -- ARG...}
 * @param logFolder the absolute folder for packs, and for the logs of {@code --commands}
 * @param scratch whether each attempt has a {@code TMPDIR} of its own
 * @param packSeries under {@code --pack-logs}, the number of the master, with which its packs' names start; else 0
 */
public record CommandTemplate(
        String launchDirectory,
        String jobFolder,
        List<Build> builds,
        List<String> arguments,
        Mode mode,
        boolean fileIsStdin,
        boolean keepsStdout,
        Stderr stderr,
        String logFolder,
        long seedKey,
        boolean strict,
        boolean scratch,
        int packSeries) {

    /** How much of a line passes through a shell: nothing, FILE, or all of it. */
    public enum Mode {
        DIRECT,
        SHELL,
        COMMANDS
    }

    /** Where a job's stderr goes. */
    public enum Stderr {
        INHERIT,
        FILE,
        MERGE,
        NONE
    }

    /** The build with this name; the default one where an earlier master's builds are gone. */
    public Build build(String name) {
        for (Build build : builds) {
            if (build.name().equals(name)) {
                return build;
            }
        }
        return builds.get(0);
    }

    /** A copy with the log folder and the seed key, which are known only once the generation is. */
    public CommandTemplate inGeneration(String logs, long key) {
        return underMaster(logs, key, packSeries);
    }

    /** The same with the number of the master. */
    public CommandTemplate underMaster(String logs, long key, int master) {
        return new CommandTemplate(
                launchDirectory,
                jobFolder,
                builds,
                arguments,
                mode,
                fileIsStdin,
                keepsStdout,
                stderr,
                logs,
                key,
                strict,
                scratch,
                packsLogs() ? master : 0);
    }

    public boolean packsLogs() {
        return packSeries > 0;
    }

    /** Whether jobs' stdout goes to files in their own directories, where two of them may clash. */
    public boolean hasLogsBesideJobs() {
        return mode != Mode.COMMANDS && !packsLogs();
    }

    public int seed(int serial) {
        return Seeds.of(seedKey, serial);
    }
}
