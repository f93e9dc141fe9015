package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import taskfarm.job.Job;
import taskfarm.job.Selection;
import taskfarm.job.State;
import taskfarm.joblist.JobFilter;
import taskfarm.journal.KeptStderr;
import taskfarm.os.FarmError;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.protocol.Reply;
import taskfarm.schedule.JobControl;
import taskfarm.schedule.Planner;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Finds the jobs that a {@code cancel} or {@code retry} selects, has the planner act on them, and says what it did. */
final class JobRequests {
    private static final Duration LONGEST_SEARCH = Duration.ofSeconds(30);

    private final Master master;
    private final RunState state;
    private final String jobFile;
    private final KeptStderr stderr;

    /** @param state is read only within the master's step */
    JobRequests(Master master, RunState state, String jobFile, KeptStderr stderr) {
        this.master = master;
        this.state = state;
        this.jobFile = jobFile;
        this.stderr = stderr;
    }

    /** Whether the master has left the run to another, which the sender will ask again. */
    boolean areForNextMaster() {
        return master.hasLeftRun();
    }

    Reply cancel(Selection selection) {
        return onJobs(selection, (planner, jobs, now) -> cancelled(planner.cancel(jobs, now)));
    }

    Reply retry(Selection selection, boolean redo) {
        return onJobs(
                selection,
                (planner, jobs, now) ->
                        planner.startsJobs() ? retried(planner.retry(jobs, redo, now), redo) : Reply.TOO_LATE);
    }

    Reply drain() {
        return master.carryOut((planner, now) -> {
                    planner.drain(now);
                    return new Reply(
                            true,
                            "draining the run: " + Units.count(state.count(State.RUNNING), "running job")
                                    + " may finish, and " + state.waiting() + " will be left for --resume");
                })
                .join()
                .orElse(Reply.TOO_LATE);
    }

    private Reply onJobs(Selection selection, Action action) {
        BitSet matching;
        try {
            matching = selection.matching() == null ? null : matching(selection);
        } catch (UserError | FarmError e) {
            return new Reply(false, String.valueOf(e.getMessage()));
        }
        return master.carryOut((planner, now) -> {
                    List<JobRecord> jobs = byLineAndState(selection);
                    if (matching != null) {
                        jobs.removeIf(job -> !matching.get(job.job().serial()));
                    }
                    return jobs.isEmpty()
                            ? new Reply(
                                    false,
                                    String.valueOf(
                                            selection.matchesNothing(jobFile).getMessage()))
                            : action.on(planner, jobs, now);
                })
                .join()
                .orElse(Reply.TOO_LATE);
    }

    /** The search is outside the step, as a user's expression can take long and the step enforces the walltime. */
    private BitSet matching(Selection selection) {
        JobFilter filter = new JobFilter(selection, stderr);
        Candidates candidates = master.carryOut((planner, now) -> Candidates.of(byLineAndState(selection)))
                .join()
                .orElse(Candidates.of(List.of()));
        long deadline = System.nanoTime() + LONGEST_SEARCH.toNanos();
        BitSet serials = new BitSet();
        for (int i = 0; i < candidates.jobs().size(); i++) {
            if (i % 64 == 0 && System.nanoTime() > deadline) {
                throw new UserError(
                        "--matching takes too long, and nothing was changed; narrow it with --lines or --state");
            } else if (filter.matchesLine(candidates.jobs().get(i))) {
                serials.set(candidates.jobs().get(i).serial());
            }
        }
        for (JobFilter.Ending ending : candidates.endings()) {
            if (filter.matches(ending)) {
                serials.set(ending.serial());
            }
        }
        return serials;
    }

    private List<JobRecord> byLineAndState(Selection selection) {
        return new JobFilter(new Selection(selection.lines(), selection.name(), selection.states(), null), null)
                .select(state);
    }

    private static Reply cancelled(JobControl.Found found) {
        StringJoiner text = new StringJoiner(", ");
        add(text, found.running(), "running");
        add(text, found.waiting(), "waiting");
        int ended = found.succeeded() + found.unsuccessful();
        String done = text.length() == 0
                ? "nothing to cancel"
                : "cancelled " + Units.count(found.running() + found.waiting(), "job") + ": " + text;
        return new Reply(true, done + (ended == 0 ? "" : "; " + Units.count(ended, "job") + " had already ended"));
    }

    private static Reply retried(JobControl.Found found, boolean redo) {
        int again = found.unsuccessful() + (redo ? found.succeeded() : 0);
        StringJoiner moved = new StringJoiner(", ");
        add(moved, again, "to run again");
        add(moved, found.waiting(), "waiting");
        StringJoiner left = new StringJoiner("; ");
        add(left, redo ? 0 : found.succeeded(), "had succeeded, and would need --redo");
        add(left, found.running(), "running, and would need `scheduler cancel` first");
        if (moved.length() == 0) {
            return new Reply(false, "nothing was retried: " + left);
        }
        return new Reply(
                true,
                "put " + Units.count(again + found.waiting(), "job") + " at the front of the queue: " + moved
                        + (left.length() == 0 ? "" : "; " + left));
    }

    private static void add(StringJoiner text, int jobs, String phrase) {
        if (jobs > 0) {
            text.add(jobs + " " + phrase);
        }
    }

    /** What the search needs of the state. It copies no job, as a million may be waiting. */
    private record Candidates(List<Job> jobs, List<JobFilter.Ending> endings) {
        static Candidates of(List<JobRecord> records) {
            Candidates candidates = new Candidates(new ArrayList<>(records.size()), new ArrayList<>());
            for (JobRecord record : records) {
                candidates.jobs.add(record.job());
                if (!record.reason().isEmpty()) {
                    candidates.endings.add(JobFilter.Ending.of(record));
                }
            }
            return candidates;
        }
    }

    @FunctionalInterface
    private interface Action {
        Reply on(Planner planner, List<JobRecord> jobs, Instant now);
    }
}
