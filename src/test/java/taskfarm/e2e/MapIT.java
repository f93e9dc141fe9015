package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.e2e.Farm.Result;

class MapIT {
    @RegisterExtension
    final Farm farm = new Farm();

    private Result map(String words) {
        return farm.bash("scheduler map s ./job --format csv " + words);
    }

    private List<String> calls() {
        return farm.read("calls").lines().toList();
    }

    private void job(String body) {
        farm.script("job", "echo \"${PWD##*/}\" >>../../calls\n" + body);
    }

    @Test
    void askedAgainItRunsOnlyWhatIsNewOrFailed() {
        job("[[ $1 != 3 || -e ../../mended ]] || exit 9; echo noise; echo \"$#: $(($1 * $2))\"; echo");

        Result first = map("--over a=3,2 --over b=10..11 -- {a} {b}");
        farm.write("mended", "");
        farm.write("calls", "");
        Result second = map("--over b=10 --over a=2..4 --extract ': (.*)' -- {a} {b}");

        assertThat(first.status()).isEqualTo(1);
        assertThat(first.out())
                .isEqualTo("a,b,state,value\n3,10,failed,\n3,11,failed,\n2,10,succeeded,2: 20\n2,11,succeeded,2: 22\n");
        assertThat(second.status()).as(second.err()).isZero();
        assertThat(second.out())
                .isEqualTo("b,a,state,value\n10,2,succeeded,20\n10,3,succeeded,30\n10,4,succeeded,40\n");
        assertThat(map("--over a=2 --over b=11 -- {a} {b}").out()).endsWith("2,11,succeeded,2: 22\n");
        assertThat(calls()).containsExactlyInAnyOrder("a=3,b=10", "a=4,b=10");
        assertThat(farm.json("status", "s/jobs.txt", "--json").get("succeeded").asInt())
                .isEqualTo(1);
    }

    @Test
    void valuesReachArgumentsAndTemplatesAsTyped() {
        farm.write("p.csv", "v;long\n007;\"a\nb{}\"\n$x `id`;\n\"'\"\"\";{v}\n../../é;x\n");
        farm.write("t/in", "{v}|{long}|${v}|{seed}");
        job("echo \"$1|$2\"");

        Result result = farm.bash("LC_ALL=C scheduler map s ./job --table p.csv --template t -- {v} {seed}");
        JsonNode rows = farm.json("results", "s/jobs.txt", "--format", "json", "--extract", ".+");

        assertThat(result.status()).as(result.err()).isZero();
        List<String> values = List.of("007", "$x `id`", "'\"", "../../é");
        List<String> others = List.of("a\nb{}", "", "{v}", "x");
        for (int i = 0; i < values.size(); i++) {
            String seed = rows.get(i).get("seed").asText();
            assertThat(rows.get(i).get("value").asText()).isEqualTo(values.get(i) + "|" + seed);
            assertThat(farm.read(rows.get(i).get("directory").asText() + "/in"))
                    .isEqualTo(values.get(i) + "|" + others.get(i) + "|${v}|" + seed);
        }
    }

    @Test
    void aTemplateKeepsBinaryFilesModesAndLinks() {
        farm.write("shared/big", "shared {a}\n");
        farm.write("t/data.bin", "{a}\0{a}");
        farm.script("t/sub/run", "echo {a}");
        farm.bash("ln -s sub/run t/near; ln -s ../../shared/big t/sub/far; chmod 750 t/sub/run; chmod 555 t/sub");
        job("echo $(./near) $(cat sub/far) $(readlink near) $(stat -c %a sub sub/run)");

        assertThat(map("--over a=1 --template t").out()).endsWith("1,succeeded,1 shared {a} sub/run 555 750\n");
        assertThat(farm.read("s/a=1/data.bin")).isEqualTo("{a}\0{a}");
    }

    @Test
    void noStaleValuePassesForAFreshOne() {
        farm.write("t/in", "old {a}\n");
        job("[[ $1 != 2 ]] || grep -q new in || exit; echo $(cat in) $2; echo result >in");
        map("--over a=1,2 --template t -- {a}");
        farm.write("t/in", "new {a}\n");

        Result refused = map("--over a=1,2 --template t -- {a}");
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err()).contains("the template has changed since 1 job succeeded, such as s/a=1");
        assertThat(farm.read("s/a=1/in")).isEqualTo("result\n");

        farm.bash("rm -r s/a=1");
        assertThat(map("--over a=1,2 --template t -- {a}").out()).endsWith("1,succeeded,new 1\n2,succeeded,new 2\n");
        assertThat(farm.read("s/earlier/a=2.1/in")).isEqualTo("old 2\n");

        assertThat(map("--over a=1 --template t -- {a} more").out()).endsWith("1,succeeded,new 1 more\n");
        assertThat(farm.read("s/earlier/a=1.1/in")).isEqualTo("result\n");
        assertThat(map("--over a=1 --template t -- {a}").out()).endsWith("1,succeeded,new 1\n");
    }

    @Test
    void aCopyThatWasCutShortIsNeverRunAndTouchesNoResult() {
        farm.write("t/a", "{n}\n");
        farm.write("t/b", "{n}" + "x".repeat(3_000_000));
        job("echo $(cat a) $(wc -c <b); echo result >a");
        map("--over n=1 --template t");

        Result cut = farm.bash("ulimit -f 2000; scheduler map s ./job --over n=1,2 --template t");
        assertThat(cut.status()).as(cut.err()).isEqualTo(70);
        assertThat(farm.read("s/.making/a")).isEqualTo("2\n");
        assertThat(farm.exists("s/n=2")).isFalse();

        assertThat(map("--over n=1,2 --template t").out()).endsWith("1,succeeded,1 3000001\n2,succeeded,2 3000001\n");
        assertThat(farm.read("s/n=1/a")).isEqualTo("result\n");
        assertThat(calls()).containsExactly("n=1", "n=2");
    }

    @Test
    void aLiveMapIsLeftAloneAndCancelGivesItsRows() {
        job("[[ $1 == 1 ]] || sleep 600; echo done");
        Farm.Running running = farm.start("map", "s", "./job", "-j1", "--over", "n=1..3", "--format=csv", "--", "{n}");
        Farm.until("the second job runs", () -> calls().size() == 2);
        String list = farm.read("s/jobs.txt");

        assertThat(map("--over n=2 -- other {n}").err()).contains("in use");
        assertThat(farm.read("s/jobs.txt")).isEqualTo(list);
        farm.run("cancel", "s/jobs.txt");
        Result result = running.finish();

        assertThat(result.status()).isEqualTo(143);
        assertThat(result.out()).endsWith("1,succeeded,done\n2,interrupted,\n3,pending,\n");
    }

    @Test
    void aMistakeOrADryRunWritesNothing() {
        job("");
        farm.write("p.csv", "T:n\n1:2\n");
        farm.write("mine/jobs.txt", "a b\n");

        assertThat(map("--over T=1 -- {t}").err()).contains("`{t}` would not be filled");
        assertThat(map("--table p.csv -- {T}").err()).contains("separated by commas");
        assertThat(map("--over 'T=1,{}' -- {T}").err()).contains("holds `{}` as text");
        assertThat(map("--over T=1 --template .").err()).contains("copied into itself");
        assertThat(map("--over T=1 --shell").err()).contains("unknown option `--shell`");
        Result dry = map("--over T=1,2 --dry-run -- '${T}'");
        assertThat(dry.out()).isEqualTo("s/T=1 -- ${T}\ns/T=2 -- ${T}\n");
        assertThat(dry.err()).contains("warning: no argument and no file of a --template holds `{T}`");
        Result table = farm.bash("printf 'NAME\\nx\\n' | scheduler map s ./job --table - --dry-run -- {name} {gone}");
        assertThat(table.out()).isEqualTo("s/name=x -- x {gone}\n");
        assertThat(table.err()).contains("`NAME` is taken for `{name}`", "there is no key for `{gone}`");
        assertThat(farm.exists("s")).isFalse();

        assertThat(farm.run("map", "mine", "./job", "--over", "T=1").err()).contains("no map wrote this file");
        assertThat(farm.read("mine/jobs.txt")).isEqualTo("a b\n");
    }

    @Test
    void theLammpsExampleFillsItsInput() {
        String template = Farm.HOME.resolve("jobfiles/lammps/template").toString();

        farm.run("map", "s", "cat", "--template", template, "--over", "T=0.8", "--over", "replica=1", "--", "in.lj");

        assertThat(farm.read("s/T=0.8,replica=1/.slog"))
                .contains("T equal 0.8\n", "temp ${T} ${T}")
                .containsPattern("create 4.0 \\d+\n");
    }
}
