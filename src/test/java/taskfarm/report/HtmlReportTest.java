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

    private static final String HELPERS = """
    const all = selector => [...document.querySelectorAll(selector)];
    const one = selector => document.querySelector(selector);
    const lines = () => all("#jobs tbody td:first-child").map(cell => cell.textContent).join();
    const set = (selector, value) => {
        one(selector).value = value;
        ["input", "change"].forEach(type => one(selector).dispatchEvent(new Event(type)));
    };
    """;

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
                say(all("#jobs td")[1].firstChild.textContent);
                say(all("#failures pre")[1].textContent);
                say(all("#timeline .bar").map(bar => Math.round(bar.getBBox().width)).join());
                type("D701 pend"); type("<IMG"); type("nothing"); type("");
                """, folder);

        assertThat(said)
                .containsExactly(
                        "0 strays, 3 scripts",
                        HOSTILE,
                        "\"" + HOSTILE.replace("\"", "\"\"") + "\" in",
                        HOSTILE,
                        "999,999,999",
                        "1 rows; 1 of 701",
                        "2 rows; 2 of 701",
                        "0 rows; 0 of 701",
                        "500 rows; 701 of 701; the first 500 are shown");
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
                .containsPattern("n1 GPU 0\"><path class=\"idle\"[^>]*></g>")
                .containsPattern("n1 GPU 8f3a\"><path class=\"idle\"[^>]*><path class=\"bar succeeded\"")
                .contains("<h2>Builds</h2>", "<td>cuda");
    }

    @Test
    void aWorkerOfSeveralCoresCountsOnce() throws IOException {
        run.coresPerWorker = 4;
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

        assertThat(page.getBytes(UTF_8).length).isLessThan(7_000_000);
        assertThat(List.of(
                        "first 128 of 64,000 workers",
                        "first 128 of 1,000 GPUs",
                        "are merged",
                        "first 300 of 1,000 rows",
                        "50,000 of 150,000 jobs: the failed, the slowest and the largest. It leaves out none that failed",
                        "d150000 job.sh",
                        "d149999 job.sh"))
                .allMatch(page::contains);
    }

    @Test
    void inABrowserEachOfFiftyThousandJobsCanBeFoundSortedAndFiltered(@TempDir Path folder) throws Exception {
        run.begin().join("n1", 1).jobs(50_000);
        for (int serial = 1; serial <= 50_000; serial++) {
            Attempt attempt = run.start(serial, 1);
            run.after(Duration.ofMillis(serial == 31_000 ? 9000 : 10));
            Cause cause = serial == 40_000 ? Cause.TIMEOUT : serial % 20_001 == 0 ? Cause.EXIT : Cause.SUCCESS;
            run.end(attempt, cause, 0, "", "", "");
        }

        List<String> said = Chromium.ask(page(false), HELPERS + """
        set("#search", "d49999 ");
        say(lines() + " " + one("#jobs code").textContent);
        set("#search", "2000");
        say(lines().split(",")[0]);
        set("#search", "failed");
        say(lines());
        set("#search", "");
        set("#state", "timeout");
        say(lines());
        set("#state", "");
        one("[data-sort=time]").click();
        say(lines().split(",")[0]);
        one("[data-sort=memory]").click();
        say(lines().split(",")[0]);
        one("[data-sort=memory]").click();
        say(lines().split(",")[0]);
        one("#more").click();
        say(all("#jobs tbody tr").length);
        say(all("#failures .lines").map(pre => pre.textContent).join(" "));
        say(one("#resume").textContent);
        """, folder);

        assertThat(said)
                .containsExactly(
                        "49999 /work/d49999/job.sh.slog",
                        "2000",
                        "20001,40000,40002",
                        "40000",
                        "31000",
                        "50000",
                        "1",
                        "1000",
                        "20001,40002 40000",
                        FakeRun.RESUME);
    }

    @Test
    void inANarrowBrowserHostsLanesAndLongTextsAllShow(@TempDir Path folder) throws Exception {
        run.begin()
                .join("n1", 4, "0", "1")
                .join("n2", 1)
                .job("a b", "c.sh")
                .job("a", "b c.sh")
                .job("x".repeat(200), "last.sh");
        Attempt wide = run.start(1, 1, "n1", Build.DEFAULT, 3, "1");
        Attempt bad = run.start(3, 2);
        Attempt lost = run.start(2, 5, "n2", Build.DEFAULT, 0);
        run.seconds(5)
                .end(lost, Cause.HOST_LOST, null, "lost", "", "")
                .emit(new Event.Left(run.now, 2, "silent for 2m"));
        run.seconds(5)
                .succeed(wide)
                .end(bad, Cause.EXIT, 1, "exit 1", "y".repeat(190) + "\n", "")
                .finish(1);

        List<String> said =
                Chromium.ask(page(false).replace("<body>", "<body style=\"width:400px\">"), HELPERS + """
        const colour = state => getComputedStyle(one("#timeline ." + state)).stroke;
        say(all("#timeline g").map(lane => lane.dataset.lane + ":" + (lane.querySelector(".bar")?.classList[1] ?? "")).join());
        say(new Set(["idle", "interrupted", "failed", "succeeded"].map(colour)).size + " colours");
        say(all("#failures *, .over-time").filter(part => part.getBoundingClientRect().right > document.body.getBoundingClientRect().right || part.scrollWidth > part.clientWidth + 1 && part.tagName === "PRE").length + " cut");
        say(all("#jobs td:nth-child(2)").slice(0, 2).map(cell => cell.firstChild.textContent).join("|"));
        say(one("#failures .muted").textContent.replace(/x+/g, "x"));
        say(all("table")[0].textContent.includes("failed attempts") && all("table")[0].textContent.includes("left: silent for 2m"));
        """, folder);

        assertThat(said)
                .containsExactly(
                        "n1 #1:succeeded,n1 #2:failed,n1 #3:succeeded,n1 #4:succeeded,n2 #5:interrupted,n1 GPU 0:,n1 GPU 1:succeeded",
                        "4 colours",
                        "0 cut",
                        "\"a b\" c.sh|a \"b c.sh\"",
                        "line 3 (x...x last.sh) on n1",
                        "true");
    }

    @Test
    void aDeadMastersUtilisationIsUnknown() throws IOException {
        run.begin().join("n1", 1).jobs(1).start(1, 1);

        assertThat(page(false))
                .contains("<b>unknown</b>utilisation", "The master died")
                .doesNotContain("0%</b>");
    }

    @Test
    void aRunWithoutRecordsStillHasAPage() throws IOException {
        RunStatus status = new RunStatus(new RunState(), Phase.DEAD, run.now);
        assertThat(HtmlReport.render("jobs.txt", status, new History()))
                .contains("<b>0</b>jobs", "not measured")
                .doesNotContain("NaN", "Infinity");
    }
}
