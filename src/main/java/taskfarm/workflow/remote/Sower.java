package taskfarm.workflow.remote;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import taskfarm.batch.ExternalCommand;
import taskfarm.batch.RemoteFolder;
import taskfarm.journal.RunPaths;
import taskfarm.os.FarmError;
import taskfarm.os.Installation;
import taskfarm.os.Notices;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.Shell;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.protocol.NoticeRecords;
import taskfarm.workflow.submit.BatchSettings;
import taskfarm.workflow.submit.FileTrees;
import taskfarm.workflow.submit.RunLauncher;

/** Copies a working tree and this product to a remote folder, and submits the run there. */
public final class Sower {
    private final RunLauncher launcher;
    private final String tree;
    private final String name;
    private final RemoteFolder remote;
    private final BatchSettings batch;
    private final Notices notices;
    private final SownRunRecord sown;
    private final String product;
    private final Map<String, FileStamp> files = new LinkedHashMap<>();

    /** Lists the tree, and touches nothing yet. */
    public Sower(
            RunLauncher launcher,
            String name,
            String address,
            List<String> excludes,
            BatchSettings batch,
            Notices notices) {
        this.launcher = launcher;
        this.tree = realTree(launcher.directory());
        this.name = name;
        this.remote = RemoteFolder.of(address, launcher.environment());
        this.batch = batch;
        this.notices = notices;
        this.product = FileTrees.OWN_FOLDER + "/product-" + buildId(launcher.home());
        RunPaths paths = launcher.paths();
        if (paths.piped()) {
            throw new UserError("a piped list can't be sown; save it in a file in this directory");
        }
        this.sown = new SownRunRecord(
                remote.address(),
                inTree(paths.jobPath(), "the job file"),
                inTree(paths.requiredFolder().name(), "the run folder"),
                product + "/bin/scheduler",
                batch.setup());
        requireFreeName();
        list(new Excludes(excludes));
    }

    /** What {@link #sow} would do. */
    public List<String> plan() {
        List<String> lines = new ArrayList<>(List.of("Would copy to " + remote.address() + ", unless they are there:"));
        files.forEach((file, stamp) -> lines.add("  " + file + (stamp.equals(FileStamp.DIRECTORY) ? "/" : "")));
        lines.add("  " + product + "/");
        lines.add("and run there: " + Shell.join(submitCommand()));
        return lines;
    }

    /** Copies and submits, and hands on the answer that {@code submit} prints there. */
    public SownRun sow(Consumer<String> answer) {
        remote.sendFolder(launcher.home(), product, "/lib/cds");
        SownRun run = new SownRun(tree, name, sown, launcher.environment(), notices);
        Survey there = run.survey(Survey.NAMED, Survey.NAMED + "\0" + String.join("\0", files.keySet()));
        if (there.active()) {
            throw new UserError(remote.address() + ": " + sown.jobFile() + " is still queued or running there ("
                    + there.progress() + "); wait for it, or stop it with: " + run.cancelCommand());
        }
        int sent = SyncLedger.use(tree, sown.remote(), ledger -> send(ledger, there.files()));
        notices.note("copied " + Units.count(sent, "file") + " to " + remote.address());
        // This is stored before the submission, since a dropped connection may lose the submission's answer.
        sown.write(tree, name);
        List<String> command = new ArrayList<>(submitCommand());
        command.add(1, NoticeRecords.OPTION);
        ExternalCommand.Result submitted = remote.run(batch.setup(), command, "");
        RunLauncher.passOn(submitted, notices, answer);
        return new SownRun(tree, name, sown, launcher.environment(), notices);
    }

    public static String realTree(String directory) {
        try {
            return Raw.of(Raw.path(directory).toRealPath());
        } catch (IOException e) {
            throw new UserError(directory + ": can't read it (" + FarmError.reason(e) + "); check its permissions");
        }
    }

    /**
     * Copies what is new or changed. A remote file is replaced only if it is still as it was sown, since anything else
     * may be a job's output.
     */
    private int send(SyncLedger ledger, Map<String, FileStamp> there) {
        List<String> toSend = new ArrayList<>();
        List<String> kept = new ArrayList<>();
        String skippedPrefix = "/";
        for (Map.Entry<String, FileStamp> entry : files.entrySet()) {
            String file = entry.getKey();
            FileStamp here = entry.getValue();
            FileStamp theirs = there.get(file);
            FileStamp asSown = ledger.sown().get(file);
            if (file.startsWith(skippedPrefix)) {
                continue;
            }
            if (theirs == null || (asSown != null && theirs.matches(asSown) && !here.equals(asSown))) {
                toSend.add(file);
                // A new file is recorded before the copy, which may leave it there even if it is cut off.
                if (theirs == null && !here.equals(FileStamp.DIRECTORY)) {
                    ledger.recordSown(file, here);
                }
            } else if (here.matches(theirs)) {
                ledger.recordAlike(file, here);
            } else if (!ledger.lastSynced(file).filter(here::equals).isPresent()) {
                kept.add(file);
                skippedPrefix = file + "/";
            }
        }
        warnOfKept(kept);
        return copy(toSend, ledger);
    }

    private int copy(List<String> names, SyncLedger ledger) {
        List<String> plain = names.stream()
                .filter(file -> !FileStamp.DIRECTORY.equals(files.get(file)))
                .toList();
        if (!names.isEmpty()) {
            remote.send(tree, names);
        }
        plain.forEach(file -> ledger.recordSown(file, files.getOrDefault(file, FileStamp.DIRECTORY)));
        return plain.size();
    }

    private void warnOfKept(List<String> kept) {
        String executable = launcher.words().isEmpty()
                ? ""
                : relativeToTree(launcher.words().get(0)).replaceFirst("^\\./", "");
        for (String needed : List.of(sown.jobFile(), executable)) {
            if (kept.contains(needed)) {
                throw new UserError(
                        remote.address() + ": it has another " + needed + ", which was not sown from here or"
                                + " has changed since; remove it there, or choose another folder");
            }
        }
        SownRun.warn(
                kept.stream()
                        .map(file -> file + " is not copied, as " + remote.host() + " has another that may be a job's"
                                + " output; remove it there to send yours")
                        .toList(),
                notices);
    }

    private void list(Excludes excludes) {
        FileTrees.walk(
                tree,
                ".",
                (file, directory) -> excludes.match(file, directory)
                        || file.equals(sown.runFolder())
                        || (directory && FileTrees.isRunFolder(tree + "/" + file)),
                (file, attributes) -> files.put(file, FileStamp.of(attributes)),
                problem -> {
                    throw new UserError(problem + "; mend its permissions, or --exclude it");
                });
        if (!files.containsKey(sown.jobFile())) {
            throw new UserError(sown.jobFile() + ": "
                    + (Files.exists(Raw.path(launcher.paths().jobPath()))
                            ? "it is excluded or behind a link, and the run needs it; mend --exclude, or name the file itself"
                            : "no such file in " + tree + "; check its name"));
        }
    }

    private void requireFreeName() {
        SownRunRecord earlier = SownRunRecord.read(tree, name).orElse(sown);
        if (!earlier.remote().equals(sown.remote()) || !earlier.runFolder().equals(sown.runFolder())) {
            throw new UserError("`" + name + "` is the name of " + earlier.jobFile() + " on " + earlier.remote()
                    + "; choose another, or forget that run by removing " + SownRunRecord.folder(tree) + "/" + name
                    + ".json");
        }
    }

    private List<String> submitCommand() {
        List<String> words = new ArrayList<>(launcher.words());
        if (!words.isEmpty()) {
            words.set(0, relativeToTree(words.get(0)));
        }
        String runDir = launcher.runDir() == null ? null : sown.runFolder();
        RunLauncher there =
                new RunLauncher(product, Map.of(), ".", sown.jobFile(), runDir, words, launcher.arguments());
        List<String> command = there.submitWords(batch.words());
        command.add(0, sown.launcher());
        return command;
    }

    /** Makes a path inside the tree relative, since the tree has another path on the remote host. */
    private String relativeToTree(String word) {
        for (String root : List.of(tree, launcher.directory())) {
            if (word.startsWith(root + "/")) {
                return "." + word.substring(root.length());
            }
        }
        return word;
    }

    private String inTree(String absolute, String what) {
        String relative = relativeToTree(PathNames.normalize(absolute));
        if (!relative.startsWith("./")) {
            throw new UserError(absolute + ": " + what + " must be inside " + tree + ", the tree that is copied; sow"
                    + " from a directory above it");
        }
        return relative.substring(2);
    }

    private static String buildId(String home) {
        try {
            return Installation.build(home);
        } catch (IOException e) {
            throw new FarmError(home + ": not a whole distribution, so it can't be copied; unpack it again", e);
        }
    }
}
