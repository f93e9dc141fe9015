package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;

class ResultsTest {
    private final FakeRun run = new FakeRun();

    @Test
    void hasARowForEachJobWithUnknownsLeftEmpty() throws IOException {
        run.begin().join("n1", 2).job("a", "in", "-v", "x y").jobs(2);
        Attempt first = run.start(1, 1);
        Attempt second = run.start(2, 2);
        run.seconds(3).succeed(first).fail(second, "exit status 3");
        int[] seeds = {seed(1), seed(2), seed(3)};

        assertThat(TableTest.written(Results.table(run.state, false, null), Format.CSV)
                        .lines())
                .containsExactly(
                        "line,directory,file,args,state,exit,signal,attempts,host,build,seed,seconds,cpu_seconds,"
                                + "max_rss_kb,reason",
                        "1,a,in,'-v 'x y',succeeded,0,,1,n1,default," + seeds[0] + ",3.000,1.500,1024,",
                        "2,d2,job.sh,,failed,3,,1,n1,default," + seeds[1] + ",3.000,1.500,2048,exit status 3",
                        "3,d3,job.sh,,pending,,,0,,," + seeds[2] + ",,,,");
    }

    @Test
    void followsTheJobFilesOrderAndFiltersFailures() {
        run.begin().jobs(4).fail(run.start(1, 1), "bad").succeed(run.start(2, 1));
        run.emit(new Event.Refused(3, "no GPU")).emit(new Event.Dropped(4));
        run.emit(new Event.Listed(new Job(1, 9, "d1", "job.sh", List.of(), Needs.NONE, "d1", "", 0)));

        assertThat(Results.table(run.state, false, null).rows())
                .extracting(row -> row.get(1).content())
                .containsExactly("d2", "d3", "d1");
        assertThat(Results.table(run.state, true, null).rows())
                .extracting(row -> row.get(4).content())
                .containsExactly("not-started", "failed");
    }

    @Test
    void takesNoValueFromALogThatAnEarlierRunLeft(@TempDir Path folder) throws IOException {
        LogValues values = new LogValues(LogSearch.lastLine());
        run.listeners.add(values);
        run.keepsStdout = false;
        run.begin().jobs(6).succeed(run.start(1, 1)).seconds(60);
        run.keepsStdout = true;
        run.begin().succeed(run.start(2, 1));
        run.end(run.start(3, 1), Cause.CANNOT_START, 126, "log not writable", "", "");
        run.start(4, 1);
        run.start(5, 2);
        for (int serial = 1; serial <= 6; serial++) {
            Path log = Files.writeString(folder.resolve("d" + serial), "42\n");
            Files.setLastModifiedTime(log, FileTime.from(run.now.plusSeconds(serial == 5 ? 1 : -3600)));
        }

        Table table = Results.table(
                run.state,
                false,
                job -> values.of(job, Optional.of(folder + "/" + job.job().directory())));

        assertThat(table.columns()).endsWith("value");
        assertThat(table.rows()).extracting(row -> row.get(15).content()).containsExactly("", "42", "", "", "42", "");
    }

    private int seed(int serial) {
        return run.state.began().template().seed(serial);
    }
}
