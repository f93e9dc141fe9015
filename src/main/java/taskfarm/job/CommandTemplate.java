package taskfarm.job;

import java.util.List;

/**
 * What the command line says about turning any job into a process.
 *
 * @param jobFolder the job file's folder; the launch directory for a piped list
 * @param builds the default build first
 * @param arguments the command line's {@code -- ARG...}
 * @param commandLogs under {@code --commands}, the absolute folder for the logs
 * @param scratch whether each attempt has a {@code TMPDIR} of its own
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
        String commandLogs,
        long seedKey,
        boolean strict,
        boolean scratch) {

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
                scratch);
    }

    public int seed(int serial) {
        return Seeds.of(seedKey, serial);
    }
}
