package taskfarm.workflow.run;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.input.Bookmark;
import taskfarm.input.Growth;
import taskfarm.job.FarmError;
import taskfarm.job.Job;
import taskfarm.job.Raw;
import taskfarm.job.UserError;
import taskfarm.journal.Tenure;

/** Watches a live run's job file for appended lines. One thread calls {@link #look}, a few times a second. */
public final class Follower {
    /** An editor empties the file for a moment, and NFS shows holes for one, so neither is believed at once. */
    private static final int DOUBTFUL_LOOKS = 5;

    private static final int SHOWN_MISTAKES = 10;

    private final OpenRun run;
    private final RunRequest request;
    private final Consumer<String> warnings;
    private final Refusals refusals;
    private final Path file;
    private volatile Bookmark bookmark;
    private volatile boolean stopped;
    private volatile int lastSerial;
    private boolean behind;
    private @Nullable Newcomers newcomers;
    private long seenSize;
    private @Nullable FileTime seenModified;
    private int doubts;
    private boolean warnedOfWriters;

    public Follower(OpenRun run, Consumer<String> warnings) {
        this.run = run;
        this.request = run.request();
        this.warnings = warnings;
        this.bookmark = run.bookmark();
        Tenure tenure = run.tenure();
        this.refusals = new Refusals(tenure == null ? null : tenure.claim().mailbox());
        this.file = Raw.path(request.place().jobPath());
    }

    /** The new jobs, with their serials and logs. An unchanged file costs one open and no read. */
    public List<Job> look() {
        boolean wasBehind = behind;
        behind = false;
        if (request.place().piped()) {
            stop("its list was piped");
        }
        if (stopped) {
            return List.of();
        }
        // Opened afresh, which is when NFS looks for changes.
        try (FileChannel channel = FileChannel.open(file)) {
            long size = channel.size();
            FileTime modified = Files.getLastModifiedTime(file);
            if (doubts > 0 || wasBehind || size != seenSize || !modified.equals(seenModified)) {
                seenSize = size;
                seenModified = modified;
                return read(channel);
            }
        } catch (IOException e) {
            doubt("the job file can't be read any more (" + FarmError.reason(e) + ")");
        }
        return List.of();
    }

    /** Whether the last look left lines unread, so that the next needn't wait. */
    public boolean isBehind() {
        return behind;
    }

    /** The master won't start these, nor any later ones. Any thread may call it. */
    public void turnAway(List<Job> jobs) {
        if (!stopped) {
            warnOfLateLines();
        }
        stopped = true;
        refusals.add(List.of(new Refusals.Refusal(jobs.get(0).line(), Integer.MAX_VALUE, "it is ending")));
    }

    /** After the master's last step: says so where the file has lines that it never saw. */
    public void close() {
        try {
            if (!stopped
                    && !request.place().piped()
                    && (lastSerial > run.state().lastSerial() || Files.size(file) > bookmark.bytes())) {
                warnOfLateLines();
            }
        } catch (IOException gone) {
            // Then nothing waits in it.
        }
        stopped = true;
    }

    private List<Job> read(FileChannel channel) throws IOException {
        Optional<Growth> found = Growth.of(channel, bookmark);
        if (found.isEmpty()) {
            doubt("the job file was edited or replaced, not just appended to");
            return List.of();
        }
        Growth growth = found.get();
        if (growth.hasHoles() && ++doubts < DOUBTFUL_LOOKS) {
            return List.of();
        }
        Optional<String> obstacle = growth.lines().isEmpty() ? Optional.empty() : Writers.obstacle(file);
        int first = bookmark.lines() + 1;
        doubts = 0;
        behind = growth.isCut();
        bookmark = growth.end();
        if (obstacle.isPresent()) {
            passOver(first, obstacle.get());
            return List.of();
        }
        return growth.lines().isEmpty() ? List.of() : jobs(growth.lines(), first);
    }

    private List<Job> jobs(List<String> lines, int first) {
        if (newcomers == null) {
            newcomers = new Newcomers(run.state(), request);
        }
        List<Job> jobs = new ArrayList<>();
        List<Refusals.Refusal> bad = new ArrayList<>();
        for (int i = 0; i < lines.size(); i++) {
            try {
                newcomers.job(lines.get(i), first + i).ifPresent(jobs::add);
            } catch (UserError mistake) {
                bad.add(new Refusals.Refusal(first + i, first + i, String.valueOf(mistake.getMessage())));
            }
        }
        for (Refusals.Refusal line : bad.subList(0, Math.min(bad.size(), SHOWN_MISTAKES))) {
            warn(":" + line.first() + ": " + line.reason() + ". The run goes on without this line");
        }
        if (bad.size() > SHOWN_MISTAKES) {
            warn(": " + (bad.size() - SHOWN_MISTAKES) + " more added lines are bad; `scheduler check` finds them");
        }
        refusals.add(bad);
        lastSerial = newcomers.lastSerial();
        return jobs;
    }

    /** For good: mending the permissions must not set off what someone else wrote meanwhile. */
    private void passOver(int first, String obstacle) {
        refusals.add(List.of(new Refusals.Refusal(first, bookmark.lines(), obstacle)));
        if (!warnedOfWriters) {
            warnedOfWriters = true;
            warn(":" + first + ": added lines are left for --resume, as " + obstacle);
        }
    }

    private void doubt(String reason) {
        if (++doubts >= DOUBTFUL_LOOKS && !stopped) {
            stop(reason);
            warn(": " + reason + "; this run keeps its list and takes no more lines, and --resume reads the file anew");
        }
    }

    private void stop(String reason) {
        if (!stopped) {
            stopped = true;
            refusals.add(List.of(new Refusals.Refusal(0, Integer.MAX_VALUE, reason)));
        }
    }

    private void warnOfLateLines() {
        warn(": its last lines came too late for this run; --resume runs them");
    }

    private void warn(String afterName) {
        warnings.accept(request.place().jobFile() + afterName);
    }
}
