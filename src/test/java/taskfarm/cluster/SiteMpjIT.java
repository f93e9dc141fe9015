package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;
import static taskfarm.cluster.Witness.eachOf;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Running;

/** Debian's MPJ Express, with its own starter and a daemon on each of three hosts. */
class SiteMpjIT extends OnCluster {
    private static final String DEBIAN = "/usr/share/mpj";
    private static final String STARTER = "java -jar mpj/lib/starter.jar -np 4 -dev niodev -cp " + Farm.HOME
            + "/lib/scheduler.jar scheduler jobs.txt ./job";

    @BeforeEach
    void bootDaemons() {
        TestCluster.requireInstalled("/usr/bin/mpjboot");
        exited(
                0,
                farm.bash("mkdir -p mpj/logs && cp -RL " + DEBIAN + "/{lib,conf} mpj"
                        + " && cp -L /usr/share/java/commons-{cli,codec,io}.jar mpj/lib"
                        + " && cp " + Farm.HOME + "/lib/reload4j-*.jar mpj/lib/log4j-1.2.jar"));
        farm.environment.put("MPJ_HOME", farm.path("mpj").toString());
        farm.write("machines", "n1\nn2\nn3\n");
        damage();
        for (String host : List.of("n1", "n2", "n3")) {
            start(host, "exec java -XX:TieredStopAtLevel=1 -jar mpj/lib/daemon.jar 40055");
        }
        for (String host : List.of("n1", "n2", "n3")) {
            Farm.until("the daemon on " + host + " listens", () -> ask(host, "ss -ltn")
                    .contains(":40055"));
        }
    }

    @Test
    void aKilledRankEndsTheRunAndTheNextOneFinishesIt() {
        jobs.write(5, "", "if (($1 > 1)); then " + HOLD + "; fi");
        Running first = start("head", STARTER + " --host-timeout 1h");
        jobs.awaitStarts(4);
        assertThat(jobs.startsByHost()).containsOnlyKeys("n1", "n2", "n3");

        signal("KILL", jobs.firstOn("n3"));

        assertThat(first.finish().out()).contains("a rank ended", "--resume");
        jobs.awaitNoneRunning();
        assertThat(farm.column("state")).containsOnlyOnce("succeeded").doesNotContain("failed", "running");
        jobs.release();
        assertThat(run("head", STARTER + " --resume").out())
                .contains(" 3  Finished normally")
                .doesNotContain("lost", "Exception");
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(5));
    }
}
