package taskfarm.master;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import taskfarm.input.AppendedLines;
import taskfarm.input.ReadPosition;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.joblist.AppendedJobs;
import taskfarm.joblist.InputLookup;
import taskfarm.joblist.JobFilePermissions;
import taskfarm.joblist.RunConfig;
import taskfarm.journal.Lease;
import taskfarm.journal.RefusedLines;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.state.GraphMistake;
import taskfarm.state.JobRecord;

/** Gives the master the lines that are appended to its job file, which is how {@code add} reaches it. */
public final class JobFileWatcher {
    /** An editor empties the file for a moment, and NFS shows holes for one, so neither is believed at once. */
    private static final int LOOKS_BEFORE_GIVING_UP = 5;

    private static final String EDITED = "the job file was edited or replaced, not just appended to";
    private static final int SHOWN_MISTAKES = 10;
    private static final Duration PERIOD = Duration.ofMillis(200);

    /** A program that has added lines will soon add more. The pause then grows back to the period. */
    private static final Duration PAUSE_AFTER_LINES = Duration.ofMillis(10);

    private final LeasedRun run;
    private final RunConfig config;
    private final Consumer<String> warnings;
    private final RefusedLines refusals;
    private final Path file;
    private volatile ReadPosition bookmark;
    private volatile boolean stopped;
    private volatile int lastSerial;
    private volatile boolean handedOver;
    private boolean behind;
    private @Nullable AppendedJobs appended;
    private long seenSize;
    private @Nullable FileTime seenModified;
    private int oddLooks;

    /** The last master may have listed or refused lines beyond its bookmark. */
    private int listedUpTo;

    private List<RefusedLines.Refusal> refusedEarlier = List.of();

    private boolean warnedOfWriters;

    public JobFileWatcher(LeasedRun run, Consumer<String> warnings) {
        this.run = run;
        this.config = run.config();
        this.warnings = warnings;
        this.bookmark = run.bookmark();
        Lease lease = run.lease();
        this.refusals = new RefusedLines(lease == null ? null : lease.mailbox());
        this.file = Raw.path(config.paths().jobPath());
    }

    /** On a thread of its own, so that a slow job file can't hold up {@code cancel}. */
    void feed(Master master) {
        Event.Bookmarked earlier = run.state().roster().bookmark();
        if (earlier != null) {
            List<JobRecord> listed = run.state().inFileOrder();
            listedUpTo =
                    listed.isEmpty() ? 0 : listed.get(listed.size() - 1).job().line();
        } else if (run.submission() > 0) {
            Event.Bookmarked first = asEvent(bookmark);
            var unused = master.carryOut((planner, now) -> {
                planner.bookmark(first);
                return true;
            });
        }
        Threads.start("job-file", () -> {
            if (earlier != null && !config.paths().piped()) {
                readOnFrom(earlier);
            }
            for (Duration pause = PERIOD; ; pause = pause.plus(pause.dividedBy(20))) {
                if (!behind) {
                    pause = oddLooks > 0 || pause.compareTo(PERIOD) > 0 ? PERIOD : pause;
                    Threads.pause(pause);
                }
                List<Job> jobs = look();
                if (!jobs.isEmpty()) {
                    pause = PAUSE_AFTER_LINES;
                    handOver(jobs, master);
                }
            }
        });
    }

    /** Returns the new jobs, with their serials and logs. An unchanged file costs one open and no read. */
    public List<Job> look() {
        boolean wasBehind = behind;
        behind = false;
        if (config.paths().piped()) {
            stop("its list was piped");
        }
        if (stopped) {
            return List.of();
        }
        // Opened afresh, which is when NFS looks for changes.
        try (FileChannel channel = FileChannel.open(file)) {
            long size = channel.size();
            FileTime modified = Files.getLastModifiedTime(file);
            if (oddLooks > 0 || wasBehind || size != seenSize || !modified.equals(seenModified)) {
                seenSize = size;
                seenModified = modified;
                return read(channel);
            }
        } catch (IOException e) {
            giveUpIfLasting(unreadable(e));
        }
        return List.of();
    }

    private Event.Bookmarked asEvent(ReadPosition position) {
        return new Event.Bookmarked(run.submission(), position.bytes(), position.lines(), position.checksum());
    }

    private void readOnFrom(Event.Bookmarked earlier) {
        try {
            refusedEarlier = refusals.all();
            stopped = refusedEarlier.stream().anyMatch(refusal -> refusal.last() == Integer.MAX_VALUE);
        } catch (IOException e) {
            stop("the last master's refusals can't be read (" + FarmError.reason(e) + ")");
        }
        for (; !stopped; Threads.pause(PERIOD)) {
            try (FileChannel channel = FileChannel.open(file)) {
                Optional<ReadPosition> found =
                        ReadPosition.in(channel, earlier.bytes(), earlier.lines(), earlier.checksum());
                if (found.isPresent()) {
                    bookmark = found.get();
                    return;
                }
                giveUpIfLasting(EDITED);
            } catch (IOException e) {
                giveUpIfLasting(unreadable(e));
            }
        }
    }

    private static String unreadable(IOException cause) {
        return "the job file can't be read any more (" + FarmError.reason(cause) + ")";
    }

    private void handOver(List<Job> jobs, Master master) {
        // The step must not wait for a file server, so the files are looked for here.
        InputLookup files = new InputLookup(run.template());
        Map<Integer, BitSet> present = new HashMap<>();
        List<GraphMistake> mistakes = new ArrayList<>();
        for (Job job : jobs) {
            mistakes.addAll(files.folders(job));
            if (!job.needs().inputs().isEmpty()) {
                present.put(job.serial(), files.present(job));
            }
        }
        Set<Job> unsound = mistakes.stream().map(GraphMistake::job).collect(Collectors.toSet());
        List<Job> sound = unsound.isEmpty()
                ? jobs
                : jobs.stream().filter(job -> !unsound.contains(job)).toList();
        Event.Bookmarked reached =
                run.submission() == 0 || Objects.requireNonNull(appended).isInCommand() ? null : asEvent(bookmark);
        master.<Optional<List<GraphMistake>>>carryOut((planner, now) -> {
                    if (!planner.startsJobs()) {
                        return Optional.empty();
                    }
                    List<GraphMistake> more = planner.add(
                            sound,
                            (job, input) -> present.getOrDefault(job.serial(), new BitSet())
                                    .get(input),
                            now);
                    if (reached != null) {
                        planner.bookmark(reached);
                    }
                    return Optional.of(more);
                })
                .join()
                .ifPresent(answer -> answer.ifPresentOrElse(
                        more -> {
                            mistakes.addAll(more);
                            refuse(mistakes.stream()
                                    .map(JobFileWatcher::refusal)
                                    .toList());
                            handedOver = true;
                        },
                        () -> turnAway(jobs)));
    }

    private static RefusedLines.Refusal refusal(GraphMistake mistake) {
        return new RefusedLines.Refusal(mistake.job().line(), mistake.job().line(), mistake.text());
    }

    /** The master will start neither these nor any later ones. */
    private void turnAway(List<Job> jobs) {
        if (!stopped) {
            warnOfLateLines();
        }
        stopped = true;
        refusals.add(List.of(new RefusedLines.Refusal(jobs.get(0).line(), Integer.MAX_VALUE, "it is ending")));
    }

    /** After the master's last step: says so where the file has lines that it never saw. */
    void close() {
        try {
            if (!stopped
                    && !config.paths().piped()
                    && ((!handedOver && lastSerial > run.state().lastSerial())
                            || Files.size(file) > bookmark.bytes())) {
                warnOfLateLines();
            }
        } catch (IOException gone) {
            // Then nothing waits in it.
        }
        stopped = true;
    }

    private List<Job> read(FileChannel channel) throws IOException {
        Optional<AppendedLines> found = AppendedLines.of(channel, bookmark);
        if (found.isEmpty()) {
            giveUpIfLasting(EDITED);
            return List.of();
        }
        AppendedLines growth = found.get();
        if (growth.hasHoles() && ++oddLooks < LOOKS_BEFORE_GIVING_UP) {
            return List.of();
        }
        Optional<String> obstacle = growth.lines().isEmpty() ? Optional.empty() : JobFilePermissions.whyUnsafe(file);
        int first = bookmark.lines() + 1;
        oddLooks = 0;
        behind = growth.isCut();
        bookmark = growth.end();
        if (obstacle.isPresent()) {
            skipForGood(first, obstacle.get());
            return List.of();
        }
        return growth.lines().isEmpty() ? List.of() : jobs(growth.lines(), first);
    }

    private List<Job> jobs(List<String> lines, int first) {
        if (appended == null) {
            appended = new AppendedJobs(run.state(), config);
        }
        List<Job> jobs = new ArrayList<>();
        List<RefusedLines.Refusal> bad = new ArrayList<>();
        for (int i = 0; i < lines.size(); i++) {
            try {
                boolean isDealtWith = first + i <= listedUpTo
                        || (!refusedEarlier.isEmpty()
                                && RefusedLines.find(refusedEarlier, first + i, first + i)
                                        .isPresent());
                if (!appended.skip(lines.get(i), first + i, isDealtWith)) {
                    appended.job(lines.get(i), first + i).ifPresent(jobs::add);
                }
            } catch (UserError mistake) {
                bad.add(new RefusedLines.Refusal(first + i, first + i, String.valueOf(mistake.getMessage())));
            }
        }
        refuse(bad);
        handedOver = jobs.isEmpty();
        lastSerial = appended.lastSerial();
        return jobs;
    }

    private void refuse(List<RefusedLines.Refusal> bad) {
        for (RefusedLines.Refusal line : bad.subList(0, Math.min(bad.size(), SHOWN_MISTAKES))) {
            warn(":" + line.first() + ": " + line.reason() + ". The run goes on without this line");
        }
        if (bad.size() > SHOWN_MISTAKES) {
            warn(": " + (bad.size() - SHOWN_MISTAKES) + " more added lines are bad; `scheduler check` finds them");
        }
        refusals.add(bad);
    }

    /** These lines are never taken, or mending the permissions would run what someone else wrote meanwhile. */
    private void skipForGood(int first, String obstacle) {
        refusals.add(List.of(new RefusedLines.Refusal(first, bookmark.lines(), obstacle)));
        if (!warnedOfWriters) {
            warnedOfWriters = true;
            warn(":" + first + ": added lines are left for --resume, as " + obstacle);
        }
    }

    private void giveUpIfLasting(String reason) {
        if (++oddLooks >= LOOKS_BEFORE_GIVING_UP && !stopped) {
            stop(reason);
            warn(": " + reason + "; this run keeps its list and takes no more lines, and --resume reads the file anew");
        }
    }

    private void stop(String reason) {
        if (!stopped) {
            stopped = true;
            refusals.add(List.of(new RefusedLines.Refusal(0, Integer.MAX_VALUE, reason)));
        }
    }

    private void warnOfLateLines() {
        warn(": its last lines came too late for this run; --resume runs them");
    }

    private void warn(String afterName) {
        warnings.accept(config.paths().jobFile() + afterName);
    }
}
