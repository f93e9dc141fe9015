package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** What a job on another host inherits from the launch besides its variables. */
class InheritanceIT extends OnCluster {
    @Test
    void jobsOverSshGetTheLaunchsUmaskLimitsAndNiceValue() {
        cluster.startSshd("n1");
        farm.write("hosts", "head 1\nn1 1\n");
        farm.script("job", "umask; ulimit -Ss; ulimit -Sf; nice");
        farm.write("jobs.txt", ". here host=head\n. there host=n1\n");

        ask("head", "umask 027; ulimit -Ss 65536; ulimit -Sf 5000; nice -n 19 " + RUN + " --hostfile hosts");

        assertThat(farm.read("there.slog")).isEqualTo("0027\n65536\n5000\n19\n").isEqualTo(farm.read("here.slog"));
    }
}
