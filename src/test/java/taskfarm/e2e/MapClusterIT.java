package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.batch.ExternalCommand.Result;
import taskfarm.cluster.TestCluster;

/** {@code map} through a real SLURM, and through a real sshd in front of it. */
class MapClusterIT {
    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @RegisterExtension
    final Farm farm = new Farm();

    private Result map(String host, String words) {
        farm.write("desk/t/in", farm.exists("desk/t/in") ? farm.read("desk/t/in") : "in {a}");
        String line = "export XDG_CACHE_HOME=$0/../test-cache JAVA_HOME=$1;"
                + " $0/bin/scheduler map s sh --template t --format csv " + words
                + " -- -c 'echo {a} >>../calls; echo $(cat in) batch job $SLURM_JOB_ID; [ {a} != bad ]'";
        return cluster.command(host, List.of("bash", "-c", line, Farm.HOME.toString(), System.getProperty("java.home")))
                .in(farm.path("desk").toString())
                .run();
    }

    @Test
    void throughSlurmItSubmitsOnlyWhereThereIsWork() {
        Result first = map("head", "--backend slurm --nodes 2 --walltime 5m --over a=2,bad,1");
        Result again = map("head", "--backend slurm --nodes 2 --walltime 5m --over a=1");

        assertThat(first.status()).as(first.stderr()).isEqualTo(1);
        assertThat(first.stdout())
                .matches("a,state,value\n2,succeeded,in 2 batch job (\\d+)\nbad,failed,in bad batch job \\1\n"
                        + "1,succeeded,in 1 batch job \\1\n");
        assertThat(again.status()).as(again.stderr()).isZero();
        assertThat(again.stderr()).doesNotContain("Submitted");
        assertThat(first.stdout()).endsWith(again.stdout().replace("a,state,value", ""));
    }

    @Test
    void onARemoteItRunsOnlyNewValuesAndBringsThemHome() {
        TestCluster.requireInstalled("/usr/bin/rsync");
        cluster.startSshd("head");
        String remote = "--remote head:" + farm.path("far") + " --nodes 1 --walltime 5m ";

        Result first = map("n4", remote + "--over a=1");
        Result more = map("n4", remote + "--over a=2,1");
        Result again = map("n4", remote + "--over a=2,1");

        assertThat(first.status()).as(first.stderr()).isZero();
        assertThat(more.status()).as(more.stderr()).isZero();
        assertThat(more.stdout())
                .matches("a,state,value\n2,succeeded,in 2 batch job \\d+\n1,succeeded,in 1 batch job \\d+\n")
                .endsWith(first.stdout().replace("a,state,value", ""));
        assertThat(farm.read("far/s/calls")).isEqualTo("1\n2\n");
        assertThat(again.stdout()).isEqualTo(more.stdout());
        assertThat(again.stderr()).doesNotContain("Submitted");

        assertThat(map("n4", "--over a=1").stderr()).contains("this map runs with --remote head:");
        farm.write("desk/t/in", "changed {a}");
        assertThat(map("n4", remote + "--over a=1").stderr()).contains("made from another template");
        farm.bash("rm -r desk/s");
        assertThat(map("n4", remote + "--over a=1").stderr()).contains("would pass for new ones");
    }
}
