package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.Ranges;
import taskfarm.soak.Workload.Spec;

/**
 * The soak's audit can fail, in each of its ways. The jobs are a and b, and {@code b2} is the second attempt of b. In a
 * journal, {@code ok} stands for a start and a success, and in a record {@code RUN} for a start and an end.
 */
class AuditTest {
    private static final List<Spec> ONE = List.of(Spec.PLAIN);
    private static final List<Spec> TWO = List.of(Spec.PLAIN, Spec.PLAIN);
    private static final List<Spec> BY_NAME = List.of(Spec.PLAIN, new Spec(0, List.of(1), List.of()));
    private static final List<Spec> BY_FILE = List.of(Spec.PLAIN, new Spec(0, List.of(), List.of(1)));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ok a1                           | RUN a1                               |
            start a1, HOST_LOST a1, ok a2   | START a1, BEAT a1, RUN a2            |
            start a1, ok a2                 | RUN a1, RUN a2                       |
            start a1, HOST_LOST a1          | RUN a1                               | LOST
            ok a1                           | START a1, BEAT a1                    | FALSE_SUCCESS
            start a1, ok a2                 | RUN a1                               | FALSE_SUCCESS
            ok a2                           | START a1, RUN a2                     | UNRECORDED
            ok a1                           | RUN a1, RUN a1                       | UNSTORED
            start a1, HOST_LOST a1, ok a2   | START a1, START a2, BEAT a1, END a2  | OVERLAP
            start a1, HOST_LOST a1, ok a2   | START a1, START a2, CLASH a2, END a2 | OVERLAP
            ok a1, ok a2                    | RUN a1, RUN a2                       | REPEATED
            start a1, HOST_LOST a1, ok a2   | RUN a2, START a1                     | REPEATED
            ok a1, revoked a1, ok a2        | RUN a1, RUN a2                       | REVOKED
            """)
    void findsJustThatBreach(String journal, String record, String expected) {
        assertFinds(expected, ONE, journal, record, Set.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ok a1, retried a, ok a2                   | RUN a1, REDO a, RUN a2              |
            ok a1, retried a, ok a2                   | RUN a1, RUN a2                      | REPEATED
            ok a1, retried a, ok a2, retried a, ok a3 | RUN a1, REDO a, RUN a2, RUN a3      | REPEATED
            ok a1, retried a, ok a2, ok a3            | RUN a1, REDO a, RUN a2, RUN a3      | REPEATED
            ok a1, reopened a, ok a2                  | RUN a1, RUN a2                      | REPEATED
            ok a1, retried a                          | RUN a1, REDO a                      | LOST
            ok a1                                     | RUN a1, REDO a                      | DISOBEYED
            cancelled a, retried a, ok a1             | CANCEL a, RETRY a, RUN a1           |
            cancelled a, reopened a, ok a1            | CANCEL a, RETRY a, RUN a1           |
            cancelled a, retried a, ok a1             | CANCEL a, START a1, RETRY a, END a1 | DISOBEYED
            start a1, cancelled a, SUCCESS a1         | START a1, CANCEL a, END a1          | DISOBEYED
            ok a1                                     | CANCEL a, RETRY a, RUN a1           | DISOBEYED
            cancelled a, retried a, ok a1             | RUN a1                              | DISOBEYED
            """)
    void allowsJustWhatWasRequested(String journal, String record, String expected) {
        assertFinds(expected, ONE, journal, record, Set.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ok a1, ok b1                          | RUN a1, RUN b1                         |
            ok a1, ok b1                          | START a1, START b1, END a1, END b1     | EARLY
            start b1, ok a1, ok b2                | START b1, RUN a1, RUN b2               | EARLY
            start a1, ok a2, ok b1                | RUN a1, RUN b1, RUN a2                 | EARLY
            ok a1, ok b1, retried a, ok a2, ok b2 | RUN a1, RUN b1, REDO a, RUN a2, RUN b2 |
            ok a1, ok b1, retried a, ok a2, ok b2 | RUN a1, RUN b1, REDO a, RUN b2, RUN a2 | EARLY
            ok a1, ok b1, retried a, ok a2        | RUN a1, RUN b1, REDO a, RUN a2         | LOST
            ok a1, ok b1, reopened b, ok b2       | RUN a1, RUN b1, RUN b2                 | REPEATED
            ok a1, ok b1, retried b, ok a2, ok b2 | RUN a1, RUN b1, REDO b, RUN a2, RUN b2 | REPEATED
            """)
    void holdsADependantToItsPrerequisite(String journal, String record, String expected) {
        assertFinds(expected, BY_NAME, journal, record, Set.of());
        assertFinds(expected, BY_FILE, journal, record, Set.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | reopened b, ok b2                    | RUN b2         |
            false | reopened b, ok b2                    | RUN b2         | REPEATED
            true  | ok b2                                | RUN b2         | REPEATED
            true  | reopened b, ok b2, reopened b, ok b3 | RUN b2, RUN b3 | REPEATED
            """)
    void theReaderOfAWokenJobMayBeStaleOnce(boolean reads, String journal, String record, String expected) {
        assertFinds(
                expected,
                reads ? BY_FILE : BY_NAME,
                "ok a1, ok b1, " + journal,
                "RUN a1, RUN b1, " + record,
                Set.of(1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ok a1           | START a1, RANK a1, RANK a1, END a1                    |
            ok a1           | START a1, RANK a1, END a1                             | WRONG_RANKS
            ok a1           | START a1, RANK a1, RANK a1, RANK a1, END a1           | WRONG_RANKS
            start a1, ok a2 | START a1, START a2, RANK a2, RANK a1, RANK a2, END a2 | OVERLAP
            """)
    void countsTheRanks(String journal, String record, String expected) {
        assertFinds(expected, List.of(new Spec(2, List.of(), List.of())), journal, record, Set.of());
    }

    /** The log is made of those lines of the record, and -1 is a stray one. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2 3 4 5 6      |
            0 1 5 6        | WRONG_LOG
            0 1 2 3 4 5 6  | WRONG_LOG
            2 4 5 6        | WRONG_LOG
            2 3 4          | WRONG_LOG
            5 6 2 3 4      | WRONG_LOG
            2 3 4 -1 5 6   | WRONG_LOG
            """)
    void theLogIsThatOfEachSuccess(String lines, String expected) {
        List<Trace> record = traces("RUN a1, START a2, BEAT a2, END a2, RUN b1");
        StringBuilder log = new StringBuilder();
        for (String line : lines.split(" ")) {
            log.append(
                    line.equals("-1")
                            ? "\0\n"
                            : record.get(Integer.parseInt(line)).line());
        }

        assertKinds(expected, Audit.of(TWO, events("start a1, ok a2, ok b1"), record, log.toString(), Set.of()));
    }

    private static void assertFinds(
            String expected, List<Spec> specs, String journal, String record, Set<Integer> woken) {
        List<Trace> traces = traces(record);
        assertKinds(expected, Audit.of(specs, events(journal), traces, logOfLastEnds(traces), woken));
    }

    private static void assertKinds(String expected, List<Audit.Breach> breaches) {
        assertThat(breaches.stream().map(breach -> breach.kind().name()).distinct())
                .as(breaches.toString())
                .containsExactlyElementsOf(Stream.ofNullable(expected).toList());
    }

    private static String logOfLastEnds(List<Trace> record) {
        Map<Integer, String> tokens = new TreeMap<>();
        record.stream().filter(t -> t.kind() == Trace.Kind.END).forEach(t -> tokens.put(t.job(), t.token()));
        StringBuilder log = new StringBuilder();
        for (String token : tokens.values()) {
            record.stream()
                    .filter(t -> t.token().equals(token) && t.kind().isPrinted())
                    .forEach(t -> log.append(t.line()));
        }
        return log.toString();
    }

    private static List<Trace> traces(String record) {
        List<Trace> traces = new ArrayList<>();
        Map<String, String> tokens = new HashMap<>();
        for (String trace : record.replaceAll("RUN (\\w+)", "START $1, END $1").split(", ")) {
            String[] words = trace.split(" ");
            Trace.Kind kind = Trace.Kind.valueOf(words[0]);
            if (kind == Trace.Kind.START) {
                tokens.put(words[1], "t" + traces.size());
            }
            traces.add(
                    kind.isRequest()
                            ? Trace.request(kind, job(words[1]))
                            : new Trace(kind, job(words[1]), number(words[1]), "n1", tokens.get(words[1])));
        }
        return traces;
    }

    private static List<Event> events(String journal) {
        return Stream.of(journal.replaceAll("ok (\\w+)", "start $1, SUCCESS $1").split(", "))
                .map(event -> event(event.split(" ")[0], event.split(" ")[1]))
                .toList();
    }

    private static Event event(String what, String who) {
        return switch (what) {
            case "start" -> new Event.Started(attempt(who));
            case "cancelled" -> new Event.Cancelled(Instant.EPOCH, Ranges.of(job(who)));
            case "retried" -> new Event.Retried(Instant.EPOCH, Ranges.of(job(who)));
            case "reopened" -> new Event.Reopened(job(who));
            case "revoked" -> new Event.Revoked(job(who), attempt(who).id(), "");
            default ->
                new Event.Ended(Instant.EPOCH, attempt(who), Outcome.of(Cause.valueOf(what), ""), Event.Verdict.FINAL);
        };
    }

    private static Attempt attempt(String who) {
        int job = job(who);
        int n = number(who);
        return new Attempt(
                10L * job + n,
                job,
                n,
                1,
                "n1",
                Build.DEFAULT,
                0,
                0,
                List.of(),
                List.of(),
                false,
                Instant.EPOCH,
                List.of());
    }

    private static int job(String who) {
        return who.charAt(0) - 'a' + 1;
    }

    private static int number(String who) {
        return Integer.parseInt(who.substring(1));
    }
}
