package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Selection;
import taskfarm.job.State;
import taskfarm.joblist.JobFilter;
import taskfarm.state.JobRecord;

class ResultsTest {
    private final FakeRun run = new FakeRun();

    @Test
    void hasARowForEachJobWithUnknownsLeftEmpty() throws IOException {
        run.begin().join("n1", 2).job("a", "in", "-v", "x y").jobs(2);
        Attempt first = run.start(1, 1);
        Attempt second = run.start(2, 2);
        run.seconds(3).succeed(first).fail(second, "exit status 3");
        int[] seeds = {seed(1), seed(2), seed(3)};

        assertThat(TableTest.written(table(Selection.ALL), Format.CSV).lines())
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

        assertThat(table(Selection.ALL).rows())
                .extracting(row -> row.get(1).content())
                .containsExactly("d2", "d3", "d1");
        assertThat(table(new Selection(null, null, State.unsuccessful(), null)).rows())
                .extracting(row -> row.get(4).content())
                .containsExactly("not-started", "failed");
    }

    @Test
    void takesNoValueFromALogThatAnEarlierRunLeft(@TempDir Path folder) throws IOException {
        run.folder = folder.toString();
        run.keepsStdout = false;
        run.begin().jobs(6).succeed(run.start(1, 1)).seconds(60);
        run.keepsStdout = true;
        run.begin().succeed(run.start(2, 1));
        run.end(run.start(3, 1), Cause.CANNOT_START, 126, "log not writable", "", "");
        run.start(4, 1);
        run.start(5, 2);
        for (int serial = 1; serial <= 6; serial++) {
            Path log = Files.writeString(
                    Files.createDirectory(folder.resolve("d" + serial)).resolve("job.sh.slog"), "42\n");
            Files.setLastModifiedTime(log, FileTime.from(run.now.plusSeconds(serial == 5 ? 1 : -3600)));
        }

        Results results = new Results(run.status(true));
        results.extract(LogSearch.lastLine(), warning -> {});
        Table table = results.table(run.state.inFileOrder(), results.defaultColumns(Format.CSV));

        assertThat(table.columns()).endsWith("value");
        assertThat(table.rows()).extracting(row -> row.get(15).content()).containsExactly("", "42", "", "", "42", "");
    }

    @Test
    void namedGroupsAreColumnsThatSortByValueAndReplaceNoOther(@TempDir Path folder) throws IOException {
        run.folder = folder.toString();
        run.begin().jobs(4);
        List<String> logs = List.of("E=9 n=1\n", "nothing\n", "E=5 n=2\nE=-1.5D+01 n=3\n", "E=10 n=4\n");
        for (int serial = 1; serial <= 4; serial++) {
            run.succeed(run.start(serial, 1));
            Files.writeString(
                    Files.createDirectory(folder.resolve("d" + serial)).resolve("job.sh.slog"), logs.get(serial - 1));
        }
        List<String> warnings = new ArrayList<>();
        Results results = new Results(run.status(false));
        results.extract(LogSearch.of("E=(?<energy>\\S+) \\Q(?<quoted>\\E|E=(?<e>\\S+)"), warnings::add);
        results.extract(LogSearch.of("n=(?<line>\\d)"), warnings::add);

        assertThat(results.defaultColumns(Format.TSV)).endsWith("reason", "value");
        assertThat(results.defaultColumns(Format.TABLE)).endsWith("value", "energy", "e");
        assertThat(warnings).singleElement().asString().contains("`line` is a column already");
        List<JobRecord> sorted = results.sorted(run.state.inFileOrder(), "-e");
        assertThat(TableTest.written(results.table(sorted, List.of("line", "e", "value")), Format.CSV)
                        .lines())
                .containsExactly("line,e,value", "4,10,4", "1,9,1", "3,'-1.5D+01,3", "2,,");
        assertThatThrownBy(() -> results.table(sorted, List.of("speed")))
                .hasMessageContaining("no column `speed`; choose from line,");
    }

    @Test
    void aRunningJobHasItsAgeItsStartAndItsLog() throws IOException {
        run.begin().join("n1", 4).jobs(1).start(1, 1, "n1", Build.DEFAULT, 4);
        Table table = new Results(run.seconds(90).status(true))
                .table(run.state.inFileOrder(), List.of("seconds", "started", "cores", "log"));

        assertThat(TableTest.written(table, Format.CSV))
                .endsWith("90.000,2026-03-01T08:00:00Z,4,/work/d1/job.sh.slog\n");
    }

    private Table table(Selection selection) {
        Results results = new Results(run.status(true));
        return results.table(new JobFilter(selection, null).select(run.state), results.defaultColumns(Format.CSV));
    }

    private int seed(int serial) {
        return run.state.began().template().seed(serial);
    }
}
