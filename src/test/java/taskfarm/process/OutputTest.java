package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Outcome;

class OutputTest extends SupervisedTest {
    @ParameterizedTest
    @CsvSource({
        "INHERIT, true,  err, out,     out,     err",
        "FILE,    true,  '',  out,     out,     err",
        "MERGE,   true,  '',  out|err, out|err, ''",
        "NONE,    true,  '',  out,     out,     err",
        "MERGE,   false, '',  ,        '',      err"
    })
    void stderrGoesWhereItIsTold(
            CommandTemplate.Stderr mode,
            boolean keepsStdout,
            String passedOn,
            String log,
            String outTail,
            String errTail)
            throws Exception {
        JobBuilder job = bash("echo out; echo err >&2; exit 3");
        job.stderr = mode;
        job.keepsStdout = keepsStdout;
        Outcome outcome = run(job);
        assertThat(String.join("", stderr).trim()).isEqualTo(passedOn);
        assertThat(
                        Files.exists(folder.resolve("job.slog"))
                                ? read("job.slog").trim().replace('\n', '|')
                                : null)
                .isEqualTo(log);
        assertThat(Files.exists(folder.resolve("job.elog"))).isEqualTo(mode == CommandTemplate.Stderr.FILE);
        assertThat(outcome.stdoutTail().replace('\n', '|')).isEqualTo(outTail);
        assertThat(outcome.stderrTail()).isEqualTo(errTail);
    }

    @Test
    void stderrIsPassedOnInWholeLines() throws Exception {
        run(bash("exec >&2; printf 'a\\nb'; sleep 0.05; printf c; sleep 0.05; printf 'd\\ne'"));
        assertThat(String.join("", stderr)).isEqualTo("a\nbcd\ne");
        assertThat(stderr.subList(0, stderr.size() - 1)).isNotEmpty().allMatch(piece -> piece.endsWith("\n"));
    }

    @Test
    void tailsAreTheLastWholeLines() throws Exception {
        Outcome outcome = run(bash("seq 100000; seq -f %0500g 1000 >&2; exit 1"));
        assertThat(outcome.stdoutTail()).startsWith("99991\n").endsWith("\n100000");
        assertThat(outcome.stderrTail().lines()).hasSize(4).allMatch(line -> line.length() == 500);
        assertThat(outcome.stderrTail()).endsWith("01000");
    }

    @Test
    void anEndlessLinePassesThroughInSmallPieces() throws Exception {
        AtomicLong total = new AtomicLong();
        AtomicLong largest = new AtomicLong();
        try (Supervisor supervisor = Supervisor.start(
                Supervisor.drawMark(),
                ENVIRONMENT,
                ENDLESS_GRACE,
                bytes -> {
                    total.addAndGet(bytes.length);
                    largest.accumulateAndGet(bytes.length, Math::max);
                },
                "")) {
            Outcome outcome = worker(supervisor).run(bash("head -c 100000000 /dev/zero >&2; exit 1"));
            assertThat(outcome.stderrTail()).hasSize(OutputTail.BYTES);
        }
        assertThat(total).hasValue(100_000_000);
        assertThat(largest).hasValueLessThanOrEqualTo(65_536);
    }

    @Test
    void anEarlierLogIsOverwrittenKeptOrContinued() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        worker.run(bash("echo a longer text"));
        worker.run(bash("echo 1"));
        for (int i = 2; i <= 4; i++) {
            JobBuilder job = bash("echo " + i);
            job.attempt = 2;
            job.earlierLog = i < 4 ? Launch.EarlierLog.KEEP : Launch.EarlierLog.APPEND;
            worker.run(job);
        }
        assertThat(read("job.slog.1")).isEqualTo("1\n");
        assertThat(read("job.slog.2")).isEqualTo("2\n");
        assertThat(read("job.slog")).isEqualTo("3\n4\n");
    }
}
