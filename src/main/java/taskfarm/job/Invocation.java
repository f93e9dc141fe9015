package taskfarm.job;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import taskfarm.os.PathNames;
import taskfarm.os.Shell;

/** A job as a process: the one place that works out its directory, arguments and files, which are relative to it. */
public final class Invocation {
    private static final String NOWHERE = "/dev/null";

    private final CommandTemplate template;
    private final Job job;
    private final Build build;
    private final int cores;
    private final String directory;

    public Invocation(CommandTemplate template, Job job, String build, int cores) {
        this.template = template;
        this.job = job;
        this.build = template.build(build);
        this.cores = cores;
        this.directory = template.mode() == CommandTemplate.Mode.COMMANDS
                ? template.launchDirectory()
                : PathNames.resolve(template.launchDirectory(), job.directory());
    }

    /** Before any attempt: with the default build, and the cores that the job states. */
    public Invocation(CommandTemplate template, Job job) {
        this(template, job, Build.DEFAULT, job.needs().cores());
    }

    public Invocation(CommandTemplate template, Job job, Attempt attempt) {
        this(template, job, attempt.build(), attempt.cores());
    }

    public int serial() {
        return job.serial();
    }

    public int line() {
        return job.line();
    }

    /** 0 where none are stated. */
    public int cores() {
        return cores;
    }

    /** 0 for a job that is no MPI job. */
    public int ranks() {
        return job.needs().ranks();
    }

    /** The launch directory, a slash, and the field as typed. */
    public String directory() {
        return directory;
    }

    /** The first word is the absolute path of the program. */
    public List<String> argv() {
        return switch (template.mode()) {
            case DIRECT -> words(build.path(), false);
            case SHELL -> ShellLine.shArgv(template, job, shellCommand());
            case COMMANDS -> ShellLine.bashArgv(build.path(), command(), template.strict());
        };
    }

    /** The line, for a command whose own variables can't change what bash does with it; else empty. */
    public String bareCommand() {
        return isCommand() && job.needs().variables().isEmpty() ? command() : "";
    }

    /** Whether it is a command in which the shell could hide a failure before the end of a pipe. */
    public boolean hasPipe() {
        return isCommand() && !template.strict() && ShellLine.hasPipe(command());
    }

    /** As {@link #argv}, for a job that {@link #hasPipe}: the shell writes to this file where such a failure happens. */
    public List<String> argvReportingTo(String file) {
        return ShellLine.bashArgv(build.path(), ShellLine.reportingPipes(command(), file), false);
    }

    public boolean isStrict() {
        return template.strict();
    }

    public boolean hasScratch() {
        return template.scratch();
    }

    /** Its {@code input=}, as typed but for the placeholders. */
    public List<String> inputs() {
        return filled(job.needs().inputs());
    }

    /** The absolute, normalized names of its {@code expect=} files. */
    public List<String> outputs() {
        return expected().stream().map(this::absolute).toList();
    }

    /** The files that it writes itself, which are never its inputs. */
    public List<String> ownFiles() {
        List<String> files = new ArrayList<>(outputs());
        files.add(absolute(logStem() + ".slog"));
        files.add(absolute(logStem() + ".elog"));
        return files;
    }

    /** The file that the farm opens as stdin; null for {@code /dev/null}. */
    public @Nullable String stdin() {
        return readsFile() && template.mode() == CommandTemplate.Mode.DIRECT ? job.file() : null;
    }

    /** The file that the farm opens as stdout; null for {@code /dev/null}, and for a pack. */
    public @Nullable String log() {
        return template.keepsStdout() && !shellNamesLogs() && !template.packsLogs() ? logStem() + ".slog" : null;
    }

    /** Where stderr goes as far as the farm is concerned. */
    public CommandTemplate.Stderr stderr() {
        return shellNamesLogs() && template.stderr() == CommandTemplate.Stderr.FILE
                ? CommandTemplate.Stderr.NONE
                : template.stderr();
    }

    /** The file that the farm opens as stderr; null where that has none of its own. */
    public @Nullable String errorLog() {
        return stderr() == CommandTemplate.Stderr.FILE && !template.packsLogs() ? logStem() + ".elog" : null;
    }

    public boolean packsStdout() {
        return template.packsLogs() && template.keepsStdout();
    }

    /** Whether stderr goes into a pack apart from stdout. */
    public boolean packsStderr() {
        return template.packsLogs() && template.stderr() == CommandTemplate.Stderr.FILE;
    }

    public List<String> expected() {
        return filled(job.needs().expect());
    }

    /** The command as NCSA's Scheduler prints it: nothing is quoted. */
    public String shown() {
        List<String> words = isCommand() ? job.arguments() : words(build.executable(), false);
        String gap = words.size() == 1 && !isCommand() && !readsFile() ? " " : "";
        return String.join(" ", words) + gap + (readsFile() ? " < " + job.file() : "") + " > "
                + (packsStdout() ? template.logFolder() : template.keepsStdout() ? logStem() + ".slog" : NOWHERE);
    }

    /** A shell line that repeats the job with its output on the terminal, so that it overwrites no log. */
    public String pasteable() {
        String stdin = stdin();
        return "(cd " + Shell.quote(directory()) + " && SCHEDULER_JOB=" + job.serial() + " SCHEDULER_SEED="
                + template.seed(job.serial()) + " " + variables()
                + Shell.join(
                        template.mode() == CommandTemplate.Mode.SHELL
                                ? List.of("/bin/sh", "-c", shellCommand())
                                : argv())
                + " < " + (stdin == null ? NOWHERE : Shell.quote(stdin)) + ")";
    }

    /** The equivalent shell line, with the redirections that the farm makes. */
    public String asShellLine() {
        String stdin = stdin();
        String log = log();
        return "cd " + Shell.quote(directory()) + " && " + variables() + Shell.join(argv())
                + (stdin == null ? "" : " < " + Shell.quote(stdin))
                + (packsStdout() ? "" : " > " + (log == null ? NOWHERE : Shell.quote(log)))
                + switch (stderr()) {
                    case INHERIT -> "";
                    case FILE -> packsStderr() ? "" : " 2> " + Shell.quote(logStem() + ".elog");
                    case MERGE -> " 2>&1";
                    case NONE -> " 2> " + NOWHERE;
                };
    }

    /** @param quoted whether all but FILE is quoted for a shell */
    private List<String> words(String executable, boolean quoted) {
        List<String> common = template.arguments();
        List<String> own = job.arguments();
        List<String> words = new ArrayList<>(common.size() + own.size() + 2);
        words.add(quoted ? Shell.quote(executable) : executable);
        for (int i = 0; i < common.size(); i++) {
            words.add(fill(common.get(i), quoted));
        }
        boolean placed = Placeholders.placeFile(common) || Placeholders.placeFile(own);
        if (!placed && !template.fileIsStdin() && !job.file().isEmpty()) {
            words.add(job.file());
        }
        for (int i = 0; i < own.size(); i++) {
            words.add(fill(own.get(i), quoted));
        }
        return words;
    }

    private String absolute(String name) {
        return PathNames.normalize(PathNames.resolve(directory, name));
    }

    private List<String> filled(List<String> names) {
        if (names.isEmpty()) {
            return names;
        }
        List<String> files = new ArrayList<>(names.size());
        for (String name : names) {
            files.add(fill(name, false));
        }
        return files;
    }

    private String fill(String word, boolean quoted) {
        if (word.indexOf('{') < 0) {
            return quoted ? Shell.quote(word) : word;
        }
        return new Placeholders(job.file(), template.seed(job.serial()), Math.max(1, cores), ranks())
                .fill(word, quoted ? Shell::quote : UnaryOperator.identity());
    }

    private String variables() {
        StringBuilder words = new StringBuilder();
        for (String variable : job.needs().variables()) {
            int value = variable.indexOf('=') + 1;
            words.append(variable, 0, value)
                    .append(Shell.quote(variable.substring(value)))
                    .append(' ');
        }
        return words.toString();
    }

    private String shellCommand() {
        return String.join(" ", words(build.path(), true)) + (readsFile() ? " < " + job.file() : "");
    }

    private boolean shellNamesLogs() {
        return template.mode() == CommandTemplate.Mode.SHELL && ShellLine.namesLogs(template, job);
    }

    private String logStem() {
        return isCommand() ? template.logFolder() + "/" + job.serial() : job.logStem();
    }

    private boolean readsFile() {
        return template.fileIsStdin() && !job.file().isEmpty();
    }

    private String command() {
        return Placeholders.fillCommand(job.arguments().get(0), ranks());
    }

    private boolean isCommand() {
        return template.mode() == CommandTemplate.Mode.COMMANDS;
    }
}
