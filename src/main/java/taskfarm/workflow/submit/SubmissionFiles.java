package taskfarm.workflow.submit;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.UserError;
import taskfarm.journal.RunFolder;

/**
 * One submission's files in a run folder; docs/submit.md gives the format. Its batch jobs are its links, from 1. The
 * submitter and each link write files of their own, since a shared file system has no dependable locks.
 *
 * @param number from 1; 0 where nothing was ever submitted
 */
record SubmissionFiles(RunFolder folder, int number) {
    private static final Pattern NAME = Pattern.compile("submission-(\\d{1,9})\\.json");

    /**
     * @param batchJobs the ids of the links that are submitted so far
     * @param jobs how many were to run
     * @param masterBefore the folder's latest master at that time
     */
    record Submission(
            String backend,
            int links,
            List<String> batchJobs,
            int jobs,
            boolean resume,
            int masterBefore,
            String resumeCommand) {
        Submission with(List<String> ids) {
            return new Submission(backend, links, List.copyOf(ids), jobs, resume, masterBefore, resumeCommand);
        }
    }

    /**
     * A link that has started.
     *
     * @param batchJob as the journal has it
     * @param idleBefore how many links in a row before it made no progress
     * @param status {@link #RUNNING} until it ends, and for good where it dies
     */
    record Link(
            String batchJob,
            int masterBefore,
            long hostTimeoutSeconds,
            int idleBefore,
            int status,
            boolean progressed) {
        static final int RUNNING = -1;

        /** Whether it has ended for good. One that a signal has stopped may be on its way back to the queue. */
        boolean hasLeft() {
            return status != RUNNING && status < ExitStatus.ofSignal(0);
        }

        Link ended(int exitStatus, boolean madeProgress) {
            return new Link(batchJob, masterBefore, hostTimeoutSeconds, idleBefore, exitStatus, madeProgress);
        }
    }

    /** No further link is to run. The reason is empty where the run itself says it all. */
    record End(int status, String reason) {}

    /** Listing the folder also makes NFS forget which files it had found missing. */
    static SubmissionFiles latest(RunFolder folder) {
        int latest = 0;
        if (Files.isDirectory(folder.path())) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(folder.path())) {
                for (Path file : files) {
                    Matcher name = NAME.matcher(String.valueOf(file.getFileName()));
                    latest = name.matches() ? Math.max(latest, Integer.parseInt(name.group(1))) : latest;
                }
            } catch (IOException e) {
                throw new FarmError(
                        folder.name() + ": can't read the run folder (" + FarmError.reason(e)
                                + "); check its permissions",
                        e);
            }
        }
        return new SubmissionFiles(folder, latest);
    }

    SubmissionFiles next() {
        return new SubmissionFiles(folder, number + 1);
    }

    /** Of two submitters only one gets the number. */
    void create(Submission submission) {
        try {
            Files.createDirectories(folder.path());
            try {
                Files.createFile(Raw.path(name(".json")));
            } catch (FileAlreadyExistsException outrun) {
                throw new UserError(folder.name() + ": it is being submitted already; see `scheduler status`");
            }
        } catch (IOException e) {
            throw Stored.unwritable(folder.name(), e);
        }
        write(submission);
    }

    Optional<Submission> submission() {
        return Stored.read(name(".json"), Submission.class);
    }

    void write(Submission submission) {
        Stored.write(name(".json"), submission);
    }

    Optional<Link> link(int link) {
        return Stored.read(name(".link-" + link + ".json"), Link.class);
    }

    void write(int link, Link record) {
        Stored.write(name(".link-" + link + ".json"), record);
    }

    Optional<End> end() {
        return Stored.read(name(".end.json"), End.class);
    }

    /** The first reason stands. */
    void end(int status, String reason) {
        if (end().isEmpty()) {
            Stored.write(name(".end.json"), new End(status, reason));
        }
    }

    String script(int link) {
        return name(link == 1 ? ".sh" : ".link-" + link + ".sh");
    }

    /** What all links print. */
    String output() {
        return name(".out");
    }

    /** The copy of a piped list. */
    String list() {
        return name(".jobs");
    }

    String name(String suffix) {
        return folder.name() + String.format(Locale.ROOT, "/submission-%04d", number) + suffix;
    }
}
