package taskfarm.journal;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/**
 * One submission's files in a run folder; docs/submit.md gives the format. Its batch jobs are numbered from 1, and the
 * stored names call them links. The submitter and each batch job write files of their own, since a shared file system
 * has no dependable locks.
 *
 * @param number from 1; 0 where nothing was ever submitted
 */
public record SubmissionFiles(RunFolder folder, int number) {
    private static final Pattern NAME = Pattern.compile("submission-(\\d{1,9})\\.json");

    /**
     * What was submitted.
     *
     * @param links the number of batch jobs in the chain
     * @param batchJobs the ids of those that are submitted so far
     * @param jobs how many were to run
     * @param masterBefore the folder's latest master at that time
     * @param mode how the job file's lines are read, as a name of {@code CommandTemplate.Mode}; release 0.1.0
     *     left it out
     * @param allocations how many of its batch jobs may run at once, under {@code --allocations}; else 0
     */
    public record Submission(
            String backend,
            int links,
            List<String> batchJobs,
            int jobs,
            boolean resume,
            int masterBefore,
            String resumeCommand,
            String mode,
            int allocations) {
        /** From 1. The batch jobs of one lane run one after another. */
        public int laneOf(int position) {
            return (position - 1) % lanes() + 1;
        }

        public int lanes() {
            return Math.max(1, allocations);
        }

        public Submission with(List<String> ids) {
            return new Submission(
                    backend, links, List.copyOf(ids), jobs, resume, masterBefore, resumeCommand, mode, allocations);
        }
    }

    /**
     * A batch job of the chain that has started.
     *
     * @param batchJob as the journal has it
     * @param idleBefore how many batch jobs in a row before it made no progress
     * @param status {@link #RUNNING} until it ends, and for good where it dies
     * @param starts as in {@link BatchJob}; recorded, like the failure, only under {@code --allocations}
     * @param failure why it never came to work; else empty
     */
    public record StartedJob(
            String batchJob,
            int masterBefore,
            long hostTimeoutSeconds,
            int idleBefore,
            int status,
            boolean progressed,
            int starts,
            String failure) {
        public static final int RUNNING = -1;

        /** Whether it has ended for good. One that a signal has stopped may be on its way back to the queue. */
        public boolean hasLeft() {
            return status != RUNNING && status < ExitStatus.ofSignal(0);
        }

        public StartedJob ended(int exitStatus, boolean madeProgress) {
            return new StartedJob(
                    batchJob, masterBefore, hostTimeoutSeconds, idleBefore, exitStatus, madeProgress, starts, "");
        }

        public StartedJob failed(int exitStatus, String cause) {
            return new StartedJob(
                    batchJob, masterBefore, hostTimeoutSeconds, idleBefore, exitStatus, false, starts, cause);
        }
    }

    /**
     * The chain has ended, and no further batch job is to run. The reason is empty where the run's own result explains
     * it.
     */
    public record End(int status, String reason) {}

    /** The positions of the queued batch jobs that a master has had the batch system hold. */
    private record Held(Set<Integer> positions) {}

    public static SubmissionFiles latest(RunFolder folder) {
        SortedSet<Integer> numbers = numbersIn(folder, NAME);
        return new SubmissionFiles(folder, numbers.isEmpty() ? 0 : numbers.last());
    }

    /** Listing the folder also makes NFS forget which files it had found missing. */
    private static SortedSet<Integer> numbersIn(RunFolder folder, Pattern names) {
        SortedSet<Integer> numbers = new TreeSet<>();
        if (Files.isDirectory(folder.path())) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(folder.path())) {
                for (Path file : files) {
                    Matcher name = names.matcher(String.valueOf(file.getFileName()));
                    if (name.matches()) {
                        numbers.add(Integer.valueOf(name.group(1)));
                    }
                }
            } catch (IOException e) {
                throw new FarmError(
                        folder.name() + ": can't read the run folder (" + FarmError.reason(e)
                                + "); check its permissions",
                        e);
            }
        }
        return numbers;
    }

    public SubmissionFiles next() {
        return new SubmissionFiles(folder, number + 1);
    }

    /** Creates the submission's file exclusively, so that one of two simultaneous submitters fails. */
    public void create(Submission submission) {
        try {
            Files.createDirectories(folder.path());
            try {
                Files.createFile(Raw.path(name(".json")));
            } catch (FileAlreadyExistsException outrun) {
                throw new UserError(folder.name() + ": it is being submitted already; see `scheduler status`");
            }
        } catch (IOException e) {
            throw JsonFiles.unwritable(folder.name(), e);
        }
        write(submission);
    }

    public Optional<Submission> submission() {
        return JsonFiles.read(name(".json"), Submission.class, "mode", "allocations");
    }

    public void write(Submission submission) {
        JsonFiles.write(name(".json"), submission);
    }

    /** The ids of the batch jobs that are submitted so far, in the order in which they run. */
    public List<String> batchJobs() {
        return submission().map(Submission::batchJobs).orElse(List.of());
    }

    /** The number of the last batch job that has started; 0 for none. */
    public int latestStarted(Submission submission) {
        int position = submission.links();
        while (position > 0 && started(position).isEmpty()) {
            position--;
        }
        return position;
    }

    /** Whether a run that this submission didn't start has come since. */
    public boolean isOutdated(Submission submission) {
        if (submission.allocations() > 0) {
            return new ClaimWatch(this, submission.masterBefore()).latest().standing() == Claim.Standing.FOREIGN;
        }
        return folder.latestMaster()
                > started(latestStarted(submission))
                        .map(job -> job.masterBefore() + 1)
                        .orElse(submission.masterBefore());
    }

    public Set<Integer> startedPositions() {
        return numbered(".link-", ".json");
    }

    public Optional<StartedJob> started(int position) {
        return JsonFiles.read(name(".link-" + position + ".json"), StartedJob.class, "starts", "failure");
    }

    public void write(int position, StartedJob record) {
        JsonFiles.write(name(".link-" + position + ".json"), record);
    }

    public Optional<End> end() {
        return JsonFiles.read(name(".end.json"), End.class);
    }

    /** The same, for a process that looks often or from another host. */
    public boolean hasEnded() {
        return Lease.exists(Raw.path(name(".end.json")));
    }

    public Set<Integer> held() {
        String file = name(".held.json");
        return Lease.exists(Raw.path(file))
                ? JsonFiles.read(file, Held.class).map(Held::positions).orElse(Set.of())
                : Set.of();
    }

    public void hold(Set<Integer> positions) {
        JsonFiles.write(name(".held.json"), new Held(positions));
    }

    /** Stores what one batch job's agents need, where only its owner can read it, and returns the file's name. */
    public String writeContact(int position, byte[] contact) {
        try {
            Mailbox.publish(Raw.path(contact(position)), contact);
            return contact(position);
        } catch (IOException e) {
            throw JsonFiles.unwritable(contact(position), e);
        }
    }

    public void removeContact(int position) {
        removeSecret(contact(position));
    }

    /** Ends the chain. If it has already ended, the earlier status and reason are kept. */
    public void end(int status, String reason) {
        if (end().isEmpty()) {
            JsonFiles.write(name(".end.json"), new End(status, reason));
        }
        removeSecret(output() + ".env");
        numbered(".lane-", ".out.env").forEach(lane -> removeSecret(outputOfLane(lane) + ".env"));
        numbered(".link-", ".secret").forEach(this::removeContact);
    }

    /** The numbers in the names of this submission's files that have them between these two parts. */
    private Set<Integer> numbered(String before, String after) {
        return numbersIn(
                folder,
                Pattern.compile(Pattern.quote(PathNames.lastPart(name(before))) + "(\\d{1,9})" + Pattern.quote(after)));
    }

    private String contact(int position) {
        return name(".link-" + position + ".secret");
    }

    private static void removeSecret(String file) {
        try {
            Files.deleteIfExists(Raw.path(file));
        } catch (IOException e) {
            // Only its owner can read it, so it does no harm.
        }
    }

    public String script(int position) {
        return name(position == 1 ? ".sh" : ".link-" + position + ".sh");
    }

    /** Under {@code --allocations}. Appends from two hosts would overwrite each other, so each lane has a file. */
    public String outputOfLane(int lane) {
        return name(".lane-" + lane + ".out");
    }

    /** The file for the output of all its batch jobs, or under {@code --allocations} of its masters. */
    public String output() {
        return name(".out");
    }

    /** The copy of a piped list. */
    public String list() {
        return name(".jobs");
    }

    public String name(String suffix) {
        return folder.name() + String.format(Locale.ROOT, "/submission-%04d", number) + suffix;
    }
}
