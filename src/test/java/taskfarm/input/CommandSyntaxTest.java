package taskfarm.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Needs;
import taskfarm.os.UserError;

class CommandSyntaxTest {
    private final List<String> warnings = new ArrayList<>();

    private List<JobLine> read(String... lines) {
        JobSyntax syntax = new JobSyntax(true, Needs.NONE, directory -> false);
        List<JobLine> jobs = IntStream.range(0, lines.length)
                .mapToObj(i -> syntax.parse(lines[i], i + 1))
                .filter(Objects::nonNull)
                .toList();
        syntax.finish("list", warnings::add);
        return jobs;
    }

    @Test
    void settingsStandBeforeALoneDoubleDash() {
        JobLine job =
                read("  name=align\tCORES=4 \"expect=my \"\"file\" input=a/*.fq env=B=2 env=A=1 priority=-5 --  bwa  'x -- y' | z")
                        .get(0);

        assertThat(job.arguments()).containsExactly("bwa  'x -- y' | z");
        assertThat(job.needs().asWords())
                .isEqualTo("name=align cores=4 expect=my \"file input=a/*.fq priority=-5 env=A=1 env=B=2");
        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "name=$(basename -- \"$f\"); echo $name",
                "name=\"a -- b\"; echo $name",
                "time=`date -- x`; echo",
                "rm -- a",
                "A=1 rm -- a",
                "name=x; ./sim -- $name",
                "input=a.fq ./sim $input",
                "cd a && ./sim",
                "echo \\\\",
                "echo a # not continued \\",
                "X=$SCHEDULER_JOB ./sim"
            })
    void aLineThatWorkedAsACommandStaysOneWithoutAWarning(String line) {
        assertThat(read(line)).containsExactly(new JobLine(1, ".", "", List.of(line), Needs.NONE));
        assertThat(warnings).isEmpty();
    }

    @Test
    void aBackslashContinuesALine() {
        assertThat(read("# no \\", "cores=2 \\", " -- ./model --size 3 \\", "  > three.txt", "true"))
                .extracting(job -> job.number() + " " + job.needs().cores() + " " + job.arguments())
                .containsExactly("2 2 [./model --size 3   > three.txt]", "5 0 [true]");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            value = {
                "true \\|after a backslash",
                "cores=2 --|there is no command",
                "thread=2 -- x|no such setting",
                "expect=\"a b\" -- x|quote all of it",
                "env=A -- x|sets no variable",
                "env=SCHEDULER_JOB=1 -- x|the farm sets"
            })
    void aMistakeIsNamed(String line, String message) {
        assertThatThrownBy(() -> read(line)).isInstanceOf(UserError.class).hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            value = {
                "cd run1|does nothing for later lines",
                "export X=1|does nothing for later lines",
                "X=1|does nothing for later lines",
                "cores=4 timeout=1s ./model|`cores=4 timeout=1s -- ./model ...`",
                "./a >out_$LAUNCHER_JID|$SCHEDULER_JOB",
                "./a -t ${SLURM_CPUS_PER_TASK}|$SCHEDULER_CORES",
                "#DISBATCH BARRIER|after=",
                "2,./model; sleep 1|`cores=2 -- `",
                "#SBATCH --array=1-3|scheduler convert"
            })
    void aHabitOfAnotherFarmGetsOneWarningWithOurWayOfIt(String line, String remedy) {
        read("true", line, line);

        assertThat(warnings).singleElement().asString().startsWith("list:2: ").contains(remedy);
    }
}
