package taskfarm.joblist;

import java.util.ArrayList;
import java.util.List;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Job;
import taskfarm.job.Placeholders;
import taskfarm.os.Folders;
import taskfarm.os.Hashes;
import taskfarm.os.PathNames;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Keeps jobs that differ from sharing a log: the first has {@code FILE.slog}, the others {@code FILE.SERIAL.slog}.
 *
 * <p>Two spellings or a symbolic link may name one folder, but asking a shared file system about a million folders
 * takes minutes. So logs are told apart by their last part alone until two jobs that differ have the same one.
 */
final class LogNames {
    private final CommandTemplate template;
    private final boolean seededArguments;
    private final List<Job> owners;
    private HashIndex index;
    private boolean byFolder;
    private boolean allDistinct = true;

    private LogNames(CommandTemplate template, int expected) {
        this.template = template;
        this.seededArguments = mention(template.arguments(), Placeholders.SEED);
        this.owners = new ArrayList<>(expected);
        this.index = new HashIndex(expected);
    }

    /** The logs of the listed jobs, with capacity for {@code more} further ones. */
    static LogNames inUse(RunState state, CommandTemplate template, int more) {
        if (template.mode() == CommandTemplate.Mode.COMMANDS) {
            return new LogNames(template, 0);
        }
        LogNames logs = new LogNames(template, state.jobs() + more);
        for (int serial = 1; serial <= state.lastSerial(); serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed()) {
                // A listed job keeps its log, even one that it would not be given today.
                Job named = logs.assign(record.job());
                logs.allDistinct &= named.logSuffixes() == record.job().logSuffixes();
            }
        }
        return logs;
    }

    /** Whether it is certain that no two jobs write one log, and that none has a log for its FILE. */
    boolean areAllDistinct() {
        return allDistinct;
    }

    /** Returns the job with a log name that no different job uses. It keeps its current name if that is free. */
    Job assign(Job job) {
        if (template.mode() == CommandTemplate.Mode.COMMANDS) {
            return job;
        }
        // Jobs with neither a directory nor a FILE would all have one log name. With the serial in it, a new job
        // doesn't seem to have overwritten the log of an old one.
        if (template.packsLogs()
                && job.logSuffixes() == 0
                && job.file().isEmpty()
                && job.directory().equals(".")) {
            return job.numbered(job.serial(), 1);
        }
        if (!byFolder) {
            if (job.logSuffixes() == 0 && claim(job)) {
                return job;
            }
            tellApartByFolder();
        }
        Job named = job;
        while (!claim(named)) {
            named = named.numbered(named.serial(), named.logSuffixes() + 1);
        }
        return named;
    }

    private boolean claim(Job job) {
        int owner = index.putIfAbsent(hashOfLog(job), owners.size() + 1);
        if (owner != 0 && !mayShare(owners.get(owner - 1), job)) {
            return false;
        }
        allDistinct &= owner == 0 && !job.file().endsWith(SharedLogs.EXTENSION);
        owners.add(job);
        return true;
    }

    private void tellApartByFolder() {
        byFolder = true;
        index = new HashIndex(owners.size());
        for (int i = owners.size(); i >= 1; i--) {
            index.put(hashOfLog(owners.get(i - 1)), i);
        }
    }

    /** Either the two run the very same command, or they are in different folders and only seem to share. */
    private boolean mayShare(Job one, Job other) {
        boolean sameWords = one.file().equals(other.file())
                && one.arguments().equals(other.arguments())
                && one.needs().variables().equals(other.needs().variables());
        if (!sameWords
                || seededArguments
                || mention(one.arguments(), Placeholders.SEED)
                || one.needs().cores() != other.needs().cores()
                || one.needs().ranks() != other.needs().ranks()) {
            return false;
        }
        return !one.file().contains("/") || (byFolder && directory(one).equals(directory(other)));
    }

    private long hashOfLog(Job job) {
        String stem = job.logStem();
        long name = Hashes.of(0, PathNames.lastPart(stem));
        if (!byFolder) {
            return name;
        }
        String folder = directory(job);
        return Hashes.of(
                name, stem.contains("/") ? Folders.real(PathNames.parent(PathNames.resolve(folder, stem))) : folder);
    }

    private String directory(Job job) {
        return Folders.real(PathNames.resolve(template.launchDirectory(), job.directory()));
    }

    private static boolean mention(List<String> words, String placeholder) {
        for (int i = 0; i < words.size(); i++) {
            if (words.get(i).contains(placeholder)) {
                return true;
            }
        }
        return false;
    }
}
