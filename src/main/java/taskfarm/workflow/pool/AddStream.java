package taskfarm.workflow.pool;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.client.Phase;
import taskfarm.client.RunHandle;
import taskfarm.client.RunStatus;
import taskfarm.input.JobFile;
import taskfarm.input.JobLine;
import taskfarm.input.JobSyntax;
import taskfarm.input.Lines;
import taskfarm.job.Event;
import taskfarm.journal.RefusedLines;
import taskfarm.journal.RunPaths;
import taskfarm.os.UserError;
import taskfarm.report.JobAnswers;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * {@code add --stream}: appends lines as they arrive, and answers each with a line of JSON when its job has ended. It follows
 * the run through the batch queue and from one master to the next.
 */
public final class AddStream {
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(10);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

    private final RunPaths paths;
    private final RunHandle run;
    private final JobSyntax syntax;
    private final Consumer<String> warnings;
    private final ArrivingLines input = new ArrivingLines();
    private final JobAnswers answers;

    /** The unanswered jobs, by their lines in the job file. */
    private final Map<Integer, Awaited> awaited = new LinkedHashMap<>();

    /** The start of a command that a backslash continues. */
    private final List<String> continued = new ArrayList<>();

    private final Set<String> toldWaits = new HashSet<>();
    private Event.@Nullable Began master;
    private int lastSerialSeen;
    private boolean anyUnfinished;

    private static final class Awaited {
        final int index;
        final JobLine line;
        int serial;
        long endedAttempt;
        Instant endSeen = Instant.MIN;

        Awaited(int index, JobLine line) {
            this.index = index;
            this.line = line;
        }
    }

    /** @param commands whether the lines are shell commands; a run that is on record knows that by itself */
    public AddStream(RunPaths paths, RunHandle run, boolean commands, OutputStream out, Consumer<String> warnings) {
        this.paths = paths;
        this.run = run;
        this.syntax = Addition.syntax(paths, run, commands);
        this.warnings = warnings;
        this.answers = new JobAnswers(out, warnings);
    }

    /**
     * Returns once the input has ended and every job is answered, with whether each had its result by then.
     *
     * @throws IOException where the answers can't be written
     */
    public boolean serve(InputStream in) throws IOException {
        input.readFrom(in);
        for (long lastNews = System.nanoTime(); !input.isOver() || !awaited.isEmpty(); ) {
            int before = awaited.size();
            long quiet = System.nanoTime() - lastNews;
            List<ArrivingLines.Line> lines = input.take(Duration.ofNanos(
                    Math.max(SHORTEST_PAUSE.toNanos(), Math.min(quiet / 50, LONGEST_PAUSE.toNanos()))));
            append(lines);
            if (!awaited.isEmpty()) {
                answerEnded();
            }
            answers.flush();
            lastNews = lines.isEmpty() && awaited.size() == before ? lastNews : System.nanoTime();
        }
        if (!continued.isEmpty()) {
            answers.refuse(
                    input.count() - continued.size(),
                    "the input ends after a backslash, in the middle of this command");
            answers.flush();
        }
        return !anyUnfinished;
    }

    private void append(List<ArrivingLines.Line> lines) throws IOException {
        List<String> texts = new ArrayList<>();
        Map<Integer, Awaited> byOffset = new LinkedHashMap<>();
        for (ArrivingLines.Line line : lines) {
            int index = line.index() - continued.size();
            try {
                String text = Lines.checked(line.text());
                JobLine job = syntax.parse(text, line.index() + 1);
                if (JobFile.isFilled(text) || !continued.isEmpty()) {
                    continued.add(text);
                }
                if (job != null) {
                    byOffset.put(texts.size(), new Awaited(index, job));
                    texts.addAll(continued);
                    continued.clear();
                }
            } catch (UserError mistake) {
                continued.clear();
                answers.refuse(index, String.valueOf(mistake.getMessage()));
            }
        }
        try {
            int first = texts.isEmpty() ? 0 : Addition.append(paths, run, texts);
            byOffset.forEach((offset, job) -> awaited.put(first + offset, job));
        } catch (UserError notAdded) {
            for (Awaited job : byOffset.values()) {
                answers.refuse(job.index, String.valueOf(notAdded.getMessage()));
            }
        }
    }

    private void answerEnded() throws IOException {
        Instant readAt = Instant.now();
        RunStatus status = run.hasRun() ? run.status() : new RunStatus(new RunState(), Phase.ENDED, readAt);
        findListed(status.state());
        boolean isOver = status.phase().isOver();
        List<RefusedLines.Refusal> refusals =
                status.phase().hasMaster() && awaited.values().stream().anyMatch(job -> job.serial == 0)
                        ? refusals()
                        : List.of();
        for (Iterator<Map.Entry<Integer, Awaited>> entries = awaited.entrySet().iterator(); entries.hasNext(); ) {
            Map.Entry<Integer, Awaited> entry = entries.next();
            Awaited job = entry.getValue();
            JobRecord record = status.state().find(job.serial);
            Optional<String> refusal =
                    record == null ? RefusedLines.find(refusals, entry.getKey(), entry.getKey()) : Optional.empty();
            if (record != null && record.hasResult() && (isOver || isSettled(job, record, readAt))) {
                answers.answer(job.index, record, status);
            } else if (refusal.isPresent()) {
                answers.refuse(job.index, refusal.get());
            } else if (isOver) {
                anyUnfinished = true;
                answers.leave(job.index, entry.getKey(), record, status);
            } else {
                continue;
            }
            entries.remove();
        }
        for (Event.Wait wait : status.state().waits()) {
            if (wait.reason().startsWith("needs ") && toldWaits.add(wait.reason())) {
                warnings.accept("a job waits for another host to join: it " + wait.reason());
            }
        }
    }

    /** An added job gets the next serial. A master that starts later reads it with the rest of the list. */
    private void findListed(RunState state) {
        if (!Objects.equals(state.began(), master)) {
            master = state.began();
            lastSerialSeen = 0;
            awaited.values().forEach(job -> job.serial = 0);
        }
        while (lastSerialSeen < state.lastSerial()) {
            JobRecord record = state.find(++lastSerialSeen);
            Awaited job = record == null || !record.listed()
                    ? null
                    : awaited.get(record.job().line());
            if (record != null && job != null && AddedJobs.isJobOf(job.line, record.job())) {
                job.serial = lastSerialSeen;
            }
        }
    }

    private boolean isSettled(Awaited job, JobRecord record, Instant readAt) {
        if (job.endedAttempt != record.lastAttemptId()) {
            job.endedAttempt = record.lastAttemptId();
            job.endSeen = Instant.now();
        }
        long doubt = AddedJobs.revocableMillis(Objects.requireNonNull(master), record);
        return doubt == 0 || job.endSeen.plusMillis(doubt).isBefore(readAt);
    }

    private List<RefusedLines.Refusal> refusals() {
        try {
            return new RefusedLines(run.mailbox()).all();
        } catch (IOException unreadable) {
            return List.of(); // The next look tries again.
        }
    }
}
