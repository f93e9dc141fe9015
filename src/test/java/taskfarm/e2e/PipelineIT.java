package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.os.Shell;

/** Dependencies and staleness, with real files. Each job adds its name to the file {@code ran}. */
class PipelineIT {
    private static final String LIST = """
        name=merge input=out/*.txt expect=out/all.txt -- echo merge >>ran; cat out/?.txt >out/all.txt
        name=part input=a.in input=ref.idx expect=out/a.txt -- echo a >>ran; mkdir -p out; grep ok a.in >out/a.txt
        name=part input=b.in input=ref.idx expect=out/b.txt -- echo b >>ran; mkdir -p out; grep ok b.in >out/b.txt
        name=index input=ref expect=ref.idx -- echo index >>ran; cp ref ref.idx
        name=mail after=merge -- echo mail >>ran
        """;

    @RegisterExtension
    final Farm farm = new Farm();

    @BeforeEach
    void writeFiles() {
        farm.write("jobs.txt", LIST);
        Stream.of("a.in", "b.in", "ref").forEach(file -> farm.write(file, "ok " + file + "\n"));
    }

    private Farm.Result run(String... options) {
        farm.write("ran", "");
        return farm.run(Stream.concat(Stream.of("jobs.txt", "--commands", "-j", "1"), Stream.of(options))
                .toArray(String[]::new));
    }

    private String ran() {
        return farm.read("ran").strip().replace('\n', ' ');
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "true||",
                "echo ok >>b.in|b merge mail|line 3 (part): its input=b.in has changed",
                "touch -d 2001-01-01 ref|index a b merge mail|line 2 (part): it depends on line 4, which has to run",
                "echo ok >out/c.txt|merge mail|its input=out/*.txt has changed",
                "rm out/a.txt|a merge mail|line 1 needs its out/a.txt, which is gone",
                "sed -i 's/after=merge/& after=index/' jobs.txt|mail|it has gained after=index",
                "sed -i 's/name=index/& env=V=2/' jobs.txt|index a b merge mail|line 4 (index): it is new or changed",
                "sed -i 's/name=index/& mem=1G/; 1i # moved' jobs.txt||",
                "sed -i 3d jobs.txt|merge mail|reads out/b.txt, though the line that made it has been removed"
            })
    void aResumeRunsExactlyWhatIsStaleAndCheckSaysWhy(String change, String expected, String why) {
        assertThat(run().status()).isZero();
        assertThat(ran()).isEqualTo("index a b merge mail");
        farm.bash(change);

        Farm.Result check = farm.run("check", "jobs.txt", "--commands", "--resume");
        assertThat(check.out() + check.err()).contains(Objects.toString(why, "5 already succeeded"));
        assertThat(run("--resume").status()).isZero();
        assertThat(ran()).isEqualTo(Objects.toString(expected, ""));
        run("--resume");
        assertThat(ran()).isEmpty();
    }

    @Test
    void anEditThatIsUndoneRunsAgainAsItsFileIsTheOtherVersions() {
        for (String value : List.of("1", "2", "1")) {
            farm.write("jobs.txt", "expect=a -- echo " + value + " >a\ninput=a expect=b -- cp a b\n");
            assertThat(run("--resume").status()).isZero();
            assertThat(farm.read("b")).isEqualTo(value + "\n");
        }
        assertThat(run("--resume").err()).contains("2 already succeeded");
    }

    @ParameterizedTest
    @CsvSource({"out, out/*", "out, out/x", "out/x, link/x", "link/x, out/*"})
    void aJobWaitsForTheMakerOfItsFolderAndSeesThroughLinks(String expect, String input) {
        farm.bash("mkdir out; echo old >out/x; ln -s out link");
        String maker = "priority=-1 expect=" + expect + " -- rm out/x; echo new >out/x\n";
        String reader = "input=" + input + " -- cat out/x >>seen\n";
        for (String list : List.of(maker + reader, reader + maker)) {
            farm.write("out/x", "old\n");
            farm.write("jobs.txt", list);
            assertThat(run().status()).isZero();
        }
        assertThat(farm.read("seen")).isEqualTo("new\nnew\n");
    }

    @Test
    void aGlobThatMatchesADirectoryIsWarnedOf() {
        farm.bash("mkdir -p d/deep; echo >d/x");
        farm.write("jobs.txt", "input=d/* -- true\n");
        assertThat(run().err()).contains("jobs.txt:1: input=d/* matches a directory");
    }

    @Test
    void aBrokenSampleHoldsBackTheMergeUntilItIsMended() {
        farm.write("b.in", "bad\n");
        assertThat(run("--keep-going").err()).contains("2 jobs did not start: it depends on line 3, which failed");
        assertThat(farm.json("status", "jobs.txt", "--json").at("/names/part").toString())
                .isEqualTo("{\"jobs\":2,\"succeeded\":1,\"failed\":1,\"running\":0,\"pending\":0}");

        farm.write("b.in", "ok again\n");
        assertThat(run("--resume").status()).isZero();

        assertThat(farm.read("out/all.txt")).isEqualTo("ok a.in\nok again\n");
    }

    @Test
    void aSelectionNeedsItsPrerequisitesAndARedoLeavesItsDependantsPending() {
        assertThat(run("--name", "part").err()).contains("jobs.txt:2: it depends on line 4");
        run();

        assertThat(run("--lines", "2", "--redo").status()).isZero();

        assertThat(farm.column("state")).containsExactly("pending", "succeeded", "succeeded", "succeeded", "pending");
        assertThat(farm.column("reason").get(4)).isEqualTo("waits for line 1 (merge), by after=merge");
        assertThat(farm.run("status", "jobs.txt").out()).contains("it waits for line 1 (merge)");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "name=index after=mail -- true; expect=ref input=out/all.txt -- true|form a cycle: line",
                "name=x after=x -- true; name=x after=x -- false|form a cycle",
                "after=Merge -- true|jobs.txt:6: after=Merge matches no other job",
                "input=c.in -- true|jobs.txt:6: input=c.in: there is no such file",
                "input=*.fq -- true|jobs.txt:6: input=*.fq: there is no such file",
                "input=d/**/x -- true|give an input= for each depth",
                "input=. -- true|jobs.txt:6: input=. is a directory"
            })
    void aListThatCouldNeverFinishIsRefusedBeforeAnythingIsWritten(String lines, String message) {
        farm.write("jobs.txt", LIST + lines.replace("; ", "\n") + "\n");

        Farm.Result result = run();

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains(message);
        assertThat(farm.exists("jobs.txt.run")).isFalse();
    }

    @Test
    void aSampleThatIsAddedToALiveRunIsMergedToo() {
        farm.bash("chmod go-w jobs.txt");
        farm.start("jobs.txt", "--commands", "--stay");
        assertThat(farm.run("add", "jobs.txt", "--wait", "after=mail -- cat out/all.txt")
                        .out())
                .isEqualTo("ok a.in\nok b.in\n");
        assertThat(farm.run("add", "jobs.txt", "after=nobody -- true").err()).contains("after=nobody matches no");

        Farm.Result again = farm.run(
                "add",
                "jobs.txt",
                "--wait",
                "expect=out/c.txt -- echo ok c >out/c.txt",
                "input=out/all.txt -- cat out/all.txt");

        assertThat(again.out()).isEqualTo("ok a.in\nok b.in\nok c\n");
    }

    @Test
    void aListOfDirectoriesHasDependenciesTooAndKeepsItsFileFields() {
        farm.write("jobs.txt", "made \"\" input=../x.out\n. x expect={}.out\n. name=file\n");
        farm.script("sim", "echo \"[$*]\" >>\"$ROOT/ran\"; mkdir -p \"$ROOT/made\"; echo >\"$1.out\"");
        farm.environment.put("ROOT", farm.directory().toString());

        assertThat(farm.run("check", "jobs.txt", "./sim").out())
                .contains("`name=file` is this job's FILE", "no mistakes");
        assertThat(farm.run("jobs.txt", "./sim", "-j", "1").status()).isZero();
        assertThat(ran()).isEqualTo("[x] [] [name=file]");
    }

    @Test
    void theShippedPipelineCountsItsWords() {
        farm.bash("cp -r " + Shell.quote(Farm.HOME + "/jobfiles/pipeline") + "/. .");

        assertThat(farm.run("jobs.txt", "--commands", "--strict").status()).isZero();
        assertThat(farm.run("log", "jobs.txt", "--name", "top").out()).matches("(?s)\\s*6 the\n.*");
    }
}
