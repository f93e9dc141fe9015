package taskfarm.joblist;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Invocation;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.journal.JournalReader;
import taskfarm.journal.RunFolder;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.Shell;
import taskfarm.os.Units;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** What a user should know of the run before this one, as warnings. */
public final class EarlierRun {
    /** Keeps the command short enough to paste. */
    private static final int MOST_RANGES = 500;

    private EarlierRun() {}

    /** For a run without {@code --resume}, before it has begun its generation. */
    public static Optional<String> ifUnfinished(RunFolder folder) {
        List<Path> segments = folder.segments(folder.latestGeneration());
        boolean unfinished = !segments.isEmpty()
                && JournalReader.finished(segments.get(segments.size() - 1))
                        .map(Event.Finished::leftJobs)
                        .orElse(true);
        return unfinished
                ? Optional.of(
                        "the last run of this list is unfinished. Without --resume every job runs again, and replaces its log")
                : Optional.empty();
    }

    /**
     * For a resume, which would skip a success in silence though its {@code expect=} file has been deleted.
     *
     * @param patience how long to look, as a file server may need minutes for a million files
     */
    public static List<String> ifOutputIsMissing(
            RunState state, CommandTemplate template, String resumeCommand, Duration patience) {
        List<String> warnings = new ArrayList<>();
        BitSet lines = new BitSet();
        String example = "";
        long start = System.nanoTime();
        for (int serial = 1; serial <= state.lastSerial() && state.count(State.SUCCEEDED) > 0; serial++) {
            JobRecord record = state.find(serial);
            if (record == null
                    || record.job().needs().expect().isEmpty()
                    || !record.listed()
                    || record.state() != State.SUCCEEDED
                    || !state.isSelected(record)) {
                continue;
            }
            if (Duration.ofNanos(System.nanoTime() - start).compareTo(patience) > 0) {
                warnings.add(
                        "there was no time to look for the expect= files of all earlier successes; `scheduler check --resume` does");
                break;
            }
            Invocation job = new Invocation(template, record.job(), record.build(), record.cores());
            for (String file : job.expected()) {
                if (Files.notExists(Raw.path(PathNames.resolve(job.directory(), file)))) {
                    example = lines.isEmpty() ? "`" + file + "` of line " + job.line() : example;
                    lines.set(job.line());
                }
            }
        }
        if (!lines.isEmpty()) {
            List<Ranges> parts = Ranges.of(lines).inParts(MOST_RANGES);
            warnings.add(Units.count(lines.cardinality(), "job")
                    + " had succeeded and will be skipped, though an expect= file is gone, such as " + example
                    + ". To run " + (parts.size() > 1 ? "the first of " : "") + "them again: "
                    + Shell.insertOptions(
                            resumeCommand, List.of("--lines", parts.get(0).toString(), "--redo")));
        }
        return warnings;
    }
}
