package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;

/** The soak's audit can fail, in each of its ways. There is one job, and the numbers are its attempts. */
class AuditTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            start 1, SUCCESS 1                         | START 1, END 1                  |
            start 1, HOST_LOST 1, start 2, SUCCESS 2   | START 1, BEAT 1, START 2, END 2 |
            start 1, start 2, SUCCESS 2                | START 1, END 1, START 2, END 2  |
            start 1, HOST_LOST 1                       | START 1, END 1                  | LOST
            start 1, SUCCESS 1                         | START 1, BEAT 1                 | FALSE_SUCCESS
            start 1, start 2, SUCCESS 2                | START 1, END 1                  | FALSE_SUCCESS
            start 2, SUCCESS 2                         | START 1, START 2, END 2         | UNRECORDED
            start 1, SUCCESS 1                         | START 1, END 1, START 1, END 1  | UNSTORED
            start 1, HOST_LOST 1, start 2, SUCCESS 2   | START 1, START 2, BEAT 1, END 2 | OVERLAP
            start 1, HOST_LOST 1, start 2, SUCCESS 2   | START 1, START 2, CLASH 2, END 2 | OVERLAP
            start 1, SUCCESS 1, start 2, SUCCESS 2     | START 1, END 1, START 2, END 2  | REPEATED
            start 1, HOST_LOST 1, start 2, SUCCESS 2   | START 2, END 2, START 1         | REPEATED
            """)
    void findsJustThatBreach(String journal, String record, Audit.Kind expected) {
        List<Trace> traces = Stream.of(record.split(", "))
                .map(trace -> Trace.parse(trace.replace(" ", " 1 ") + " n1"))
                .toList();

        assertThat(Audit.of(1, events(journal), traces).stream().map(Audit.Breach::kind))
                .containsExactlyElementsOf(Stream.ofNullable(expected).toList());
    }

    private static List<Event> events(String journal) {
        List<Event> events = new ArrayList<>();
        for (String event : journal.split(", ")) {
            String[] words = event.split(" ");
            int n = Integer.parseInt(words[1]);
            Attempt attempt = new Attempt(
                    n, 1, n, 1, "n1", Build.DEFAULT, 0, 0, List.of(), List.of(), false, Instant.EPOCH, List.of());
            events.add(
                    words[0].equals("start")
                            ? new Event.Started(attempt)
                            : new Event.Ended(
                                    Instant.EPOCH,
                                    attempt,
                                    Outcome.of(Cause.valueOf(words[0]), ""),
                                    Event.Verdict.FINAL));
        }
        return events;
    }
}
