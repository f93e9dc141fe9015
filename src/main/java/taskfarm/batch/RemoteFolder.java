package taskfarm.batch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.FarmError;
import taskfarm.os.Shell;
import taskfarm.os.UserError;

/**
 * A folder on another host, reached through the system's {@code ssh} and {@code rsync}, so that the user's own
 * configuration applies. All text is raw. The folder's name reaches only a quoted {@code cd}, never rsync's patterns.
 *
 * @param host {@code [USER@]HOST}
 * @param directory absolute, or from the user's home there
 */
public record RemoteFolder(String host, String directory, Map<String, String> environment) {
    private static final Pattern ADDRESS =
            Pattern.compile("((?:\\w[\\w.@+-]*@)?\\w[\\w.+-]*):(?!:)(.+)", Pattern.DOTALL);

    /** Without the keep-alive, ssh waits for hours on a connection that has dropped silently. */
    private static final List<String> SSH = List.of("ssh", "-o", "ServerAliveInterval=15");

    private static final Duration COMMAND_LIMIT = Duration.ofHours(1);
    private static final Duration COPY_LIMIT = Duration.ofDays(7);
    private static final int SSH_FAILED = 255;
    private static final int NOT_FOUND = 127;
    private static final int VANISHED = 24;
    /** rsync's statuses for a connection that broke while it was copying. */
    private static final Set<Integer> DROPPED = Set.of(10, 12, 30, SSH_FAILED);

    private static final int TRIES = 3;
    private static final String PARTIAL = "--partial-dir=.scheduler-partial";

    /** Reads {@code [USER@]HOST:DIR}. */
    public static RemoteFolder of(String address, Map<String, String> environment) {
        Matcher parts = ADDRESS.matcher(address);
        String directory = parts.matches() ? parts.group(2).replaceFirst("^~/+", "") : "";
        if (directory.isEmpty() || directory.startsWith("~")) {
            throw new UserError("--remote " + address + ": not a host and a folder there; write [USER@]HOST:DIR, such"
                    + " as me@cluster:runs/sweep");
        }
        return new RemoteFolder(parts.group(1), directory.replaceFirst("(?<=[^/])/+$", ""), environment);
    }

    public String address() {
        return host + ":" + directory;
    }

    /**
     * Runs a command in the folder. It gets a login shell, since that is where sites put the batch system and
     * {@code module} on the path; what the profile prints comes before the command's own output.
     *
     * @param setup shell lines to run first
     * @throws FarmError where the host can't be reached
     */
    public ExternalCommand.Result run(List<String> setup, List<String> command, String input) {
        StringBuilder script = new StringBuilder(enter() + " || exit 2\n");
        for (String line : setup) {
            script.append("eval ").append(Shell.quote(line)).append(" </dev/null >/dev/null || { echo ");
            script.append(Shell.quote("--setup failed on " + host + ": " + line))
                    .append(" >&2; exit 2; }\n");
        }
        // The profile may have changed the directory, and a setup line too.
        script.append("cd \"$scheduler_tree\" && exec ").append(Shell.join(command));
        List<String> words = new ArrayList<>(SSH);
        words.addAll(List.of("-T", host));
        words.addAll(ShellWords.throughRemoteShell(List.of("bash", "-l", "-c", "cd; " + script)));
        ExternalCommand.Result result = ExternalCommand.of(words)
                .environment(environment)
                .input(input)
                .limit(COMMAND_LIMIT)
                .run();
        if (result.status() == SSH_FAILED || result.status() == ExternalCommand.TIMED_OUT) {
            throw failure("can't reach it", result);
        }
        return result;
    }

    /** Copies a whole local folder to a relative place in the remote one, making both. */
    public void sendFolder(String folder, String subfolder, String exclude) {
        String prepare = "mkdir -p -- " + Shell.quote(directory + "/" + subfolder) + " && ";
        rsync(prepare, folder, List.of("--recursive", "--exclude=" + exclude, "./", host + ":" + subfolder + "/"), "");
    }

    /** Copies these files, links and empty directories to the same relative names there. */
    public void send(String tree, List<String> names) {
        rsync("", tree, List.of("--from0", "--files-from=-", "--ignore-times", "./", host + ":./"), list(names));
    }

    /** Copies these files and links from there to the same relative names in a folder. Each appears whole. */
    public void fetch(List<String> names, String folder) {
        rsync("", folder, List.of("--from0", "--files-from=-", "--ignore-times", host + ":./", "./"), list(names));
    }

    private void rsync(String prepare, String localFolder, List<String> options, String input) {
        List<String> there = ShellWords.scriptThroughRemoteShell("cd; " + prepare + enter() + " && exec rsync \"$@\"");
        List<String> words = new ArrayList<>(List.of("rsync", "--links", "--times", "--omit-dir-times"));
        words.addAll(List.of("--executability", PARTIAL, "--rsh=" + String.join(" ", SSH)));
        words.add("--rsync-path=" + String.join(" ", there) + " sh");
        words.addAll(options);
        ExternalCommand command = ExternalCommand.of(words)
                .environment(environment)
                .in(localFolder)
                .input(input)
                .limit(COPY_LIMIT);
        ExternalCommand.Result result = command.run();
        for (int tried = 1; tried < TRIES && isDropped(result); tried++) {
            result = command.run();
        }
        if (result.status() == NOT_FOUND) {
            throw new FarmError(address() + ": " + result.complaint() + "; both hosts need ssh and rsync");
        }
        if (!result.succeeded() && result.status() != VANISHED) {
            throw failure("can't copy", result);
        }
    }

    /** A login that was refused is not tried again, as sites lock accounts for that. */
    private static boolean isDropped(ExternalCommand.Result result) {
        return DROPPED.contains(result.status()) && !result.stderr().contains("Permission denied");
    }

    private String enter() {
        return "CDPATH= cd -- " + Shell.quote(directory.startsWith("/") ? directory : "./" + directory)
                + " && scheduler_tree=$PWD";
    }

    /** To rsync a name that starts with {@code #} or {@code ;} would be a comment. */
    private static String list(List<String> names) {
        StringBuilder list = new StringBuilder();
        names.forEach(name -> list.append("./").append(name).append('\0'));
        return list.toString();
    }

    private FarmError failure(String what, ExternalCommand.Result result) {
        return new FarmError(address() + ": " + what + " (" + result.complaint() + "); see that `ssh " + host
                + "` works, and repeat the command");
    }
}
