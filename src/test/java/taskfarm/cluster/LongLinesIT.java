package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm.Running;

/** Two hosts write long lines to stderr at the same time. */
class LongLinesIT extends OnCluster {
    private static final int LINES = 100;

    @BeforeEach
    void writeJobs() {
        farm.write("jobs.txt", ". a\n. b\n");
        farm.script("job", """
                touch "$1.up"
                until [[ -e a.up && -e b.up ]]; do sleep 0.02; done
                line=$(printf '%%20000s' | tr ' ' "$1")
                for _ in {1..%d}; do echo "$line"; done >&2
                """.formatted(LINES));
    }

    @Test
    void throughAStepForEachNode() {
        assertWhole(salloc("-w n1,n2 -N2 -n2", RUN + " --quiet"));
    }

    /** The farm lets nodes share a step only in an allocation of more than 32, so this srun joins two steps. */
    @Test
    void throughOneStepForBothNodes() {
        farm.script("bin/srun", """
                [[ " $* " == *" --nodelist=n1 "* ]] || exec sleep 600
                set -- "${@/#--nodelist=n1/--nodelist=n1,n2}"
                set -- "${@/#--nodes=1/--nodes=2}"
                exec /usr/bin/srun "${@/#--ntasks=1/--ntasks=2}"
                """);
        assertWhole(salloc("-w n1,n2 -N2 -n2", "env PATH=\"$PWD/bin:$PATH\" " + RUN + " --quiet"));
    }

    @Test
    void throughSsh() {
        damage().startSshd("n1", "n2");
        farm.write("hosts", "n1:1\nn2:1\n");
        assertWhole(start("head", RUN + " --quiet --hostfile hosts"));
    }

    private static void assertWhole(Running run) {
        Map<String, Long> kinds = exited(0, run.finish())
                .err()
                .lines()
                .filter(line -> line.contains("aaaa") || line.contains("bbbb"))
                .map(line -> line.length() + " of " + letters(line))
                .collect(Collectors.groupingBy(kind -> kind, Collectors.counting()));
        assertThat(kinds).isEqualTo(Map.of("20000 of a", (long) LINES, "20000 of b", (long) LINES));
    }

    private static String letters(String line) {
        return line.chars().distinct().mapToObj(Character::toString).collect(Collectors.joining());
    }
}
