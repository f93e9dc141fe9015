package taskfarm.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.client.Phase;
import taskfarm.client.RunStatus;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Needs;
import taskfarm.os.Raw;
import taskfarm.state.RunState;

@Tag("slow")
class HtmlReportTest {
    private static final String HOSTILE = "\"'></script></title><img src=x onerror=alert(1)>{{name}}&amp;é";

    private final FakeRun run = new FakeRun();

    private String page(boolean live) throws IOException {
        return HtmlReport.render("jobs.txt", run.status(live), run.history);
    }

    @Test
    void inABrowserSearchWorksAndUsersTextStaysText(@TempDir Path folder) throws Exception {
        String hostile = Raw.fromText(HOSTILE);
        run.builds = List.of(run.builds.get(0), new Build(hostile, "f", "/f", Needs.NONE, 2, 0));
        run.begin().join(hostile, 2, "<b>").job(hostile, "in").jobs(700).emit(new Event.Noted(run.now, hostile));
        Attempt bad = run.start(1, 1, hostile, hostile, 0, "<b>");
        Attempt good = run.start(2, 2, hostile, Build.DEFAULT, 0);
        run.seconds(5)
                .succeed(good)
                .end(bad, Cause.EXIT, 3, hostile, hostile, hostile)
                .finish(1);
        String page = HtmlReport.render(hostile, run.status(false), run.history);

        List<String> said = Chromium.ask(page, """
                const all = selector => [...document.querySelectorAll(selector)];
                const type = text => {
                  all("#search")[0].value = text;
                  all("#search")[0].dispatchEvent(new Event("input"));
                  say(all("#jobs tbody tr").length + " rows; " + all("#found")[0].textContent);
                };
                say(all("img, svg b, [src], [href]").length + " strays, " + all("script").length + " scripts");
                say(all("h1")[0].textContent);
                say(all("#jobs td")[1].textContent);
                say(all("#failures pre")[0].textContent);
                say(all("#timeline .bar").map(bar => Math.round(bar.getBBox().width)).join());
                type("D701 pend"); type("<IMG"); type("nothing"); type("");
                """, folder);

        assertThat(said)
                .containsExactly(
                        "0 strays, 2 scripts",
                        HOSTILE,
                        HOSTILE + " in",
                        HOSTILE,
                        "999,999,999",
                        "1 rows; 1 of 701",
                        "2 rows; 2 of 701",
                        "0 rows; 0 of 701",
                        "500 rows; 701 of 701; the first 500 are shown, so search for the rest");
    }

    @Test
    void thePauseBetweenMastersIsLeftOutAndADeadMastersAttemptsEndWithIt() throws IOException {
        run.begin().join("n1", 2).jobs(2);
        Attempt first = run.start(1, 1);
        run.start(2, 2);
        run.seconds(10).succeed(first).after(Duration.ofDays(2));
        run.begin().emit(run.state.began()).join("n1", 2).start(2, 1);
        run.seconds(30);

        assertThat(page(true))
                .contains("<b>40s</b>elapsed", "<b>40s</b>job time", "<b>62%</b>utilisation", ", after 2d</title>")
                .containsPattern("bar interrupted\"[^>]* d=\"M0.0 0h249.0\"")
                .containsPattern("bar running\"[^>]* d=\"M250.0 0h749.0\"");
    }

    @Test
    void everyGpuHasALaneAndBuildsAreListed() throws IOException {
        run.builds = List.of(run.builds.get(0), new Build("cuda", "c", "/c", Needs.NONE, 8, 0));
        run.begin().join("n1", 1, "0", "GPU-8f3a77").jobs(1);
        Attempt attempt = run.start(1, 1, "n1", "cuda", 0, "GPU-8f3a77");
        run.seconds(4).succeed(attempt).finish(0);

        assertThat(page(false))
                .containsPattern("n1 GPU 0</text><path class=\"idle\"[^>]*></g>")
                .containsPattern("n1 GPU 8f3a</text><path class=\"idle\"[^>]*><path class=\"bar succeeded\"")
                .contains("<h2>Builds</h2>", "<td>cuda");
    }

    @Test
    void aWorkerOfSeveralCoresCountsOnce() throws IOException {
        run.begin().join("n1", 2).jobs(2);
        Attempt first = run.start(1, 1, "n1", Build.DEFAULT, 4);
        Attempt second = run.start(2, 2, "n1", Build.DEFAULT, 4);
        run.seconds(10).succeed(first).seconds(10).succeed(second).finish(0);
        assertThat(page(false)).contains("<b>75%</b>utilisation", ">2 workers<");
    }

    @Test
    void aHugeRunMakesASmallPageThatSaysWhatItLeftOut() throws IOException {
        for (int host = 1; host <= 1000; host++) {
            (host == 1 ? run.begin() : run).join("n" + host, 64, "0");
        }
        int jobs = 150_000;
        run.jobs(jobs);
        for (int serial = 1; serial <= jobs; serial++) {
            int worker = serial % 128 + 1;
            Attempt attempt = run.start(serial, worker, "n" + worker, Build.DEFAULT, 0, "0");
            run.after(Duration.ofMillis(37));
            boolean fails = serial % 101 == 0 || serial == jobs;
            run.end(attempt, fails ? Cause.EXIT : Cause.SUCCESS, fails ? 1 : 0, "", "", "");
        }

        String page = page(false);

        assertThat(page.getBytes(UTF_8).length).isLessThan(3_000_000);
        assertThat(List.of(
                        "first 128 of 64,000 workers",
                        "first 128 of 1,000 GPUs",
                        "are merged",
                        "first 300 of 1,000 rows",
                        "5,000 of 150,000 jobs, and leaves out none that failed",
                        "<td>d150000 job.sh"))
                .allMatch(page::contains);
    }

    @Test
    void longNamesCannotSwellThePage() throws IOException {
        String name = "\"".repeat(400);
        run.begin().join("n1", 1);
        for (int serial = 1; serial <= 1900; serial++) {
            Attempt attempt = run.job(name, name).start(serial, 1);
            run.seconds(1).end(attempt, Cause.EXIT, 1, serial + name, (name + "\n").repeat(5), name);
        }
        String page = page(false);
        assertThat(page.getBytes(UTF_8).length).isLessThan(2_500_000);
        assertThat(page.lines().filter(line -> line.contains("This table holds")))
                .singleElement()
                .asString()
                .containsPattern("of 1,900 jobs, and leaves out 1,\\d+ that failed");
    }

    @Test
    void aRunWithoutRecordsStillHasAPage() throws IOException {
        RunStatus status = new RunStatus(new RunState(), Phase.DEAD, run.now);
        assertThat(HtmlReport.render("jobs.txt", status, new History()))
                .contains("<b>0</b>jobs", "not measured")
                .doesNotContain("NaN", "Infinity");
    }
}
