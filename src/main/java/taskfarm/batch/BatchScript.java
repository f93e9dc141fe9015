package taskfarm.batch;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/**
 * Builds a batch script. No system can take every path in a directive, and each quotes in its own way, so the script
 * itself opens the output and enters the directory. Its words hold no newline, after which some systems would see a
 * directive.
 */
final class BatchScript {
    private final StringBuilder text = new StringBuilder("#!/bin/bash\n");
    private final String prefix;
    private final BatchRequest request;
    private final StringBuilder restore = new StringBuilder();

    BatchScript(String prefix, BatchRequest request) {
        this.prefix = prefix;
        this.request = request;
    }

    BatchScript directive(String option) {
        text.append(prefix).append(' ').append(option).append('\n');
        return this;
    }

    BatchScript directiveIf(boolean wanted, String option) {
        return wanted ? directive(option) : this;
    }

    /** Adds a directive whose value, such as a queue, must reach the system unchanged. An empty value adds nothing. */
    BatchScript verbatimDirective(String option, String userOption, String value) {
        if (!value.matches("[\\w@.,:/+=-]*") || value.startsWith("-")) {
            throw new UserError(userOption + " " + value + ": can't stand in a " + prefix
                    + " line as it is; give it with --batch-option, quoted as the batch system wants");
        }
        return directiveIf(!value.isEmpty(), option + " " + value);
    }

    /**
     * Makes the script restore variables that the system passes on from the submission but then overwrites: a login
     * shell resets the paths, and PBS sets OMP_NUM_THREADS and a umask of its own.
     */
    BatchScript restoreEnvironment(Map<String, String> submission) {
        for (String name : List.of("PATH", "LD_LIBRARY_PATH", "OMP_NUM_THREADS")) {
            String value = submission.get(name);
            if (value != null) {
                restore.append("export " + name + "=" + ShellWords.asciiQuote(value) + "\n");
            } else if (name.equals("OMP_NUM_THREADS")) {
                restore.append("[[ ${OMP_NUM_THREADS-} != \"${NCPUS-}\" ]] || unset OMP_NUM_THREADS\n");
            }
        }
        restore.append("export " + JobEnvironment.THREADS_RESTORED + "=1\n");
        restore.append(
                ExternalCommand.of("bash", "--norc", "-pc", "umask -p").run().stdout());
        return this;
    }

    /** OpenPBS 23.06 accepts {@code -V} and passes nothing on, so the script sets what is missing from a file. */
    BatchScript withSavedVariables() {
        String file = ShellWords.asciiQuote(request.savedVariables());
        restore.append("[[ ! -O " + file + " ]] || while IFS= read -r -d '' scheduler_entry; do\n")
                .append("    [[ -v ${scheduler_entry%%=*} ]] || export \"$scheduler_entry\"\n")
                .append("done <" + file + "\n");
        return this;
    }

    /** Variables may hold secrets, so only their owner can read them, and they never stand in the script. */
    static void saveVariables(BatchRequest request, Map<String, String> environment) {
        StringBuilder entries = new StringBuilder();
        environment.forEach((name, value) -> {
            if (name.matches("(?!PBS_)[A-Za-z_]\\w*")) {
                entries.append(name + "=" + value + "\0");
            }
        });
        try {
            Path folder = Files.createDirectories(Raw.path(PathNames.parent(request.savedVariables())));
            Path draft = Files.createTempFile(folder, ".draft-", ""); // Its mode is 600.
            Files.write(draft, Raw.bytes(entries.toString()));
            Files.move(draft, Raw.path(request.savedVariables()), ATOMIC_MOVE);
        } catch (IOException e) {
            throw new FarmError(request.savedVariables() + ": cannot save the variables: " + FarmError.reason(e), e);
        }
    }

    /** The whole script, in which the command takes the shell's place, so that signals reach it. */
    String exec() {
        return endWith("exec " + ShellWords.asciiJoin(request.command()) + "\n");
    }

    String endWith(String lines) {
        request.directives().forEach(this::directive);
        text.append('\n').append(restore);
        text.append("exec >>").append(ShellWords.asciiQuote(request.output())).append(" 2>&1\n");
        String enter = "cd " + ShellWords.asciiQuote(request.directory()) + " || exit 2\n";
        text.append(enter);
        if (!request.setup().isEmpty()) {
            // A module that the jobs need may bring a Java that is too old for the farm.
            String java = Raw.fromText(System.getProperty("java.home"));
            text.append("export SCHEDULER_SPARE_JAVA=")
                    .append(ShellWords.asciiQuote(java))
                    .append('\n');
        }
        for (String line : request.setup()) {
            String failed = ShellWords.asciiQuote("scheduler: --setup failed: " + line);
            text.append("eval ").append(ShellWords.asciiQuote(line));
            String report = BatchRequest.FAILED_SETUP + "=" + ShellWords.asciiQuote(line) + " "
                    + ShellWords.asciiJoin(request.command()) + "; ";
            text.append(" || { echo " + failed + "; "
                    + (request.reportsFailedSetup() ? enter.strip() + "; " + report : "") + "exit 2; }\n");
        }
        // A setup line may have changed the directory.
        return text + (request.setup().isEmpty() ? "" : enter) + lines;
    }

    /** The job's name, as every system takes it: a letter, then letters, digits and a little punctuation. */
    static String plainName(BatchRequest request, int maxLength) {
        String name = request.jobName().replaceAll("[^\\w.+-]", "_");
        name = name.isEmpty() ? "scheduler" : name.replaceFirst("^(?![A-Za-z])", "j");
        return name.substring(0, Math.min(name.length(), maxLength));
    }

    /** Whether a path can stand in any system's directive unquoted. */
    static boolean isPlain(String path) {
        return path.matches("[\\w./+-]+");
    }

    /** Replaces the file atomically, since a job may be reading the earlier one. Returns the file's folder. */
    static String save(String script, String path) {
        try {
            Path draft = Raw.path(path + "." + ProcessHandle.current().pid());
            Files.createDirectories(Raw.path(PathNames.parent(path)));
            Files.write(draft, Raw.bytes(script));
            Files.move(draft, Raw.path(path), ATOMIC_MOVE);
            return PathNames.parent(path);
        } catch (IOException e) {
            throw new FarmError(path + ": cannot write the batch script: " + FarmError.reason(e), e);
        }
    }
}
