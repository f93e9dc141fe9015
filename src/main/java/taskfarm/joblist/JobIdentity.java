package taskfarm.joblist;

import java.util.List;
import taskfarm.input.JobLine;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Job;
import taskfarm.os.Hashes;
import taskfarm.os.PathNames;

/** What makes a line the same job as before: its directory, file, arguments, variables, ranks, executable, stdin and shell. */
final class JobIdentity {
    private final CommandTemplate template;
    private final String command;
    private String lastDirectory = "";
    private String lastPlace = "";

    JobIdentity(CommandTemplate template) {
        this.template = template;
        String executable = template.mode() == CommandTemplate.Mode.COMMANDS
                ? ""
                : portable(template.builds().get(0).path());
        long digest = Hashes.of(0, template.mode().name() + (template.fileIsStdin() ? "<" : ""));
        this.command = Long.toUnsignedString(hash(Hashes.of(digest, executable), template.arguments()), 36);
    }

    Job job(JobLine line, int serial) {
        if (!line.directory().equals(lastDirectory)) {
            String place = portable(PathNames.resolve(template.launchDirectory(), line.directory()));
            lastDirectory = line.directory();
            lastPlace = place.equals(lastDirectory) ? lastDirectory : place;
        }
        return new Job(
                serial,
                line.number(),
                lastDirectory,
                line.file(),
                line.arguments(),
                line.needs(),
                lastPlace,
                command,
                0);
    }

    static boolean same(Job one, Job other) {
        return one.file().equals(other.file())
                && one.command().equals(other.command())
                && one.place().equals(other.place())
                && one.arguments().equals(other.arguments())
                && one.needs().ranks() == other.needs().ranks()
                && one.needs().variables().equals(other.needs().variables());
    }

    static long hash(Job job) {
        return hash(
                hash(Hashes.of(hashOfPlace(job) + job.needs().ranks(), job.command()), job.arguments()),
                job.needs().variables());
    }

    /** A hash of the directory and FILE. A new line that shares these with a removed one counts as changed. */
    static long hashOfPlace(Job job) {
        return hashOfLog(job, job.file());
    }

    /** A hash of the directory and the log's name, as the job spells it. */
    static long hashOfLog(Job job, String stem) {
        return Hashes.of(Hashes.of(0, job.place()), stem);
    }

    private static long hash(long before, List<String> words) {
        long hash = before;
        for (int i = 0; i < words.size(); i++) {
            hash = Hashes.of(hash, words.get(i));
        }
        return hash;
    }

    /** Relative to the job file's folder where it can be, so that the tree may move. */
    private String portable(String absolute) {
        return PathNames.relativeIfUnder(template.jobFolder(), PathNames.normalize(absolute));
    }
}
