package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PipelineAcrossHostsIT extends OnCluster {
    @Test
    void eachHostIsSetUpOnceAndAChainPassesBetweenThoseWhereThatWorked() {
        farm.script("set-up", "hostname >>set-ups; [ $(hostname) != n3 ] || { echo no disk >&2; exit 4; }");
        farm.script("job", "{ [ $1 = a ] || cat $2; hostname; } >$1");
        farm.write(
                "jobs.txt",
                ". c host=n1 input=b expect=c -- b\n. b host=n2 input=a expect=b -- a\n. a host=n1 expect=a\n");

        var result = exited(
                0,
                sbatch("-N3 -w n1,n2,n3", "scheduler jobs.txt ./job --host-setup ./set-up")
                        .finish());

        assertThat(result.err()).contains("doing without n3", "no disk");
        assertThat(farm.read("set-ups").lines()).containsExactlyInAnyOrder("n1", "n2", "n3");
        assertThat(farm.read("c")).isEqualTo("n1\nn2\nn1\n");
    }

    @Test
    void aScreenLeavesOnePackForEachHost() {
        farm.bash(
                "seq -f '. %g' 3000 >jobs.txt; for n in 1 2 3 4; do echo . n$n host=n$n; done >>jobs.txt; cut -d' ' -f2 jobs.txt >expected");

        exited(
                0,
                sbatch("-N4 --exclusive", "scheduler jobs.txt /bin/echo --pack-logs --quiet")
                        .finish());

        assertThat(farm.path("jobs.txt.run/logs/1").toFile().list()).hasSize(4);
        assertThat(ask("head", "scheduler log jobs.txt"))
                .isEqualTo(farm.read("expected").strip());
        assertThat(farm.column("attempts")).containsOnly("1");
    }
}
