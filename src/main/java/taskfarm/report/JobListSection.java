package taskfarm.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import taskfarm.client.RunStatus;
import taskfarm.job.Outcome;
import taskfarm.journal.Log;
import taskfarm.os.Raw;
import taskfarm.state.JobRecord;

/**
 * The report's table of jobs. It is data for the page's script, which sorts and filters all of it but shows only a few
 * hundred rows at a time, as a browser takes many seconds to lay out 50,000.
 *
 * @param json safe to stand in a {@code script} element
 * @param omission says what didn't fit; empty where all did
 */
record JobListSection(String json, String omission) {
    private static final int MOST_JOBS = 50_000;

    private static final int WIDEST_JOB = 400;
    private static final int WIDEST_LOG = 1000;
    private static final int WIDEST_REASON = 200;

    static JobListSection of(List<JobRecord> jobs, RunStatus status) throws IOException {
        List<JobRecord> kept = jobs.size() <= MOST_JOBS ? jobs : mostTelling(jobs, status);
        String folder = status.logs().jobFolder() + "/";
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Map<String, Integer> words = new LinkedHashMap<>();
        try (JsonGenerator json = Json.oneLine(bytes)) {
            json.writeStartObject();
            json.writeStringField("folder", HtmlFormat.text(folder, WIDEST_LOG));
            json.writeArrayFieldStart("jobs");
            Waits waits = new Waits(status.state());
            for (JobRecord job : kept) {
                write(json, job, waits.orReasonOf(job), status, folder, words);
            }
            json.writeEndArray();
            json.writeFieldName("words");
            json.writeArray(words.keySet().toArray(new String[0]), 0, words.size());
            json.writeEndObject();
        }
        return new JobListSection(bytes.toString(UTF_8).replace("<", "\\u003c"), omission(kept, jobs));
    }

    /** The failed jobs, then the slowest and the largest by turns, in job-file order. */
    private static List<JobRecord> mostTelling(List<JobRecord> jobs, RunStatus status) {
        Set<JobRecord> kept = new HashSet<>();
        // Even where everything fails, some room is left for the others.
        jobs.stream()
                .filter(job -> job.state().isUnsuccessful())
                .limit(MOST_JOBS * 9L / 10)
                .forEach(kept::add);
        List<JobRecord> slowest = top(jobs, job -> millis(job, status));
        List<JobRecord> largest = top(jobs, JobListSection::memoryKb);
        for (int i = 0; kept.size() < MOST_JOBS; i++) {
            kept.add((i % 2 == 0 ? slowest : largest).get(i / 2));
        }
        return jobs.stream().filter(kept::contains).toList();
    }

    private static List<JobRecord> top(List<JobRecord> jobs, ToLongFunction<JobRecord> measure) {
        long[] values = jobs.stream().mapToLong(measure).sorted().toArray();
        long least = values[values.length - MOST_JOBS];
        return Stream.concat(
                        jobs.stream()
                                .filter(job -> measure.applyAsLong(job) > least)
                                .sorted(Comparator.comparingLong(measure).reversed()),
                        jobs.stream().filter(job -> measure.applyAsLong(job) == least))
                .limit(MOST_JOBS)
                .toList();
    }

    private static String omission(List<JobRecord> kept, List<JobRecord> jobs) {
        long failedLeftOut = unsuccessful(jobs) - unsuccessful(kept);
        return kept.size() == jobs.size()
                ? ""
                : "This table holds " + HtmlFormat.count(kept.size()) + " of " + HtmlFormat.count(jobs.size())
                        + " jobs: the failed, the slowest and the largest. It leaves out "
                        + (failedLeftOut == 0 ? "none" : HtmlFormat.count(failedLeftOut)) + " that failed.";
    }

    /** In the order in which jobs.js reads them. Texts that repeat are indexes into {@code words}. */
    private static void write(
            JsonGenerator json,
            JobRecord job,
            String reason,
            RunStatus status,
            String folder,
            Map<String, Integer> words)
            throws IOException {
        String log = status.logs().stdout(job).map(Log::file).orElse("");
        json.writeStartArray();
        json.writeNumber(job.job().line());
        json.writeString(Raw.toText(Phrases.fields(job.job(), WIDEST_JOB)));
        json.writeNumber(job.attempts());
        json.writeNumber(millis(job, status));
        json.writeNumber(memoryKb(job));
        json.writeString(Raw.toText(
                Printable.withoutMiddle(log.startsWith(folder) ? log.substring(folder.length()) : log, WIDEST_LOG)));
        for (String word : List.of(
                job.state().word(), job.hosts(), reason, job.job().needs().name())) {
            json.writeNumber(words.computeIfAbsent(HtmlFormat.text(word, WIDEST_REASON), first -> words.size()));
        }
        json.writeEndArray();
    }

    private static long unsuccessful(List<JobRecord> jobs) {
        return jobs.stream().filter(job -> job.state().isUnsuccessful()).count();
    }

    /** It is -1 where unknown, as for {@link #memoryKb}. */
    private static long millis(JobRecord job, RunStatus status) {
        Duration time = RunTiming.timeOf(job, status.now());
        return time == null ? -1 : time.toMillis();
    }

    private static long memoryKb(JobRecord job) {
        Outcome outcome = job.outcome();
        return outcome == null || outcome.maxRssKb() == null ? -1 : outcome.maxRssKb();
    }
}
