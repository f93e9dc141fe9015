package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.batch.Requests.patiently;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.cluster.StandIns;
import taskfarm.os.Raw;

/** Against stand-ins for the launchers of PBS, Torque and LSF. */
class AgentLaunchersTest {
    @TempDir
    Path folder;

    private final StringBuffer printed = new StringBuffer();
    private final Map<String, String> gone = new ConcurrentHashMap<>();

    @ParameterizedTest
    @CsvSource({
        "pbs, pbs_tmrsh exited with status 3",
        "torque, pbsdsh exited with status 0",
        "lsf, blaunch exited with status 3"
    })
    void eachHostGetsTheWordsOnceAndItsName(String system, String reason) throws IOException {
        String script = "printf '%s|' \"$@\" >>" + folder + "/$HOSTNAME; cat; exit 3";
        try (AgentLaunchers start =
                start(allocation(system), "/bin/sh", "-c", script, "sh", AllocationProbe.AWKWARD, "")) {
            patiently().until(() -> gone.size() == 2);
        }

        assertThat(gone).isEqualTo(Map.of("n1", reason, "n2", reason));
        for (String host : gone.keySet()) {
            assertThat(Requests.read(folder.resolve(host))).isEqualTo(AllocationProbe.AWKWARD + "||--as|" + host + "|");
        }
    }

    @Test
    void aHangingHostHoldsNoOtherBackAndIsEndedByClose() throws IOException {
        String script = "if [ $2 = n1 ]; then echo $$; exec sleep 600; fi; printf 'no java' >&2; exit 127";
        ProcessHandle hanging;
        try (AgentLaunchers start = start(allocation("lsf"), "/bin/sh", "-c", script, "sh")) {
            patiently().until(() -> gone.containsKey("n2") && printed.indexOf("\n") >= 0);
            hanging = ProcessHandle.of(Long.parseLong(printed.toString().replaceAll("\\D", "")))
                    .orElseThrow();
        }

        patiently().until(() -> hanging.info().command().isEmpty());
        assertThat(gone).isEqualTo(Map.of("n2", "blaunch exited with status 127: no java"));
    }

    @Test
    void aMissingLauncherIsReported() throws IOException {
        Allocation ssh = Allocation.overSsh(List.of(new Grant("n1", 0)), "head", StandIns.environment("lsf", folder));
        try (AgentLaunchers start = start(ssh, "true")) {
            patiently().until(() -> gone.containsKey("n1"));
        }

        assertThat(gone.get("n1")).contains("status 127", "ssh: command not found");
    }

    private AgentLaunchers start(Allocation allocation, String... command) {
        return allocation.startAgents(
                allocation.grants(),
                List.of(command),
                bytes -> printed.append(Raw.of(bytes)),
                (hosts, clean, reason) -> hosts.forEach(host -> gone.merge(host, reason, String::concat)));
    }

    @Test
    void pbsIsAskedAgainToTakeHostsBackWhileTheJobIsStarting() throws IOException {
        Releasable allocation = (Releasable) allocation("pbs");
        Path command = Files.writeString(folder.resolve("pbs_release_nodes"), """
                #!/bin/sh
                [ -e "$0.asked" ] && exit
                touch "$0.asked"
                echo 'pbs_release_nodes: Request invalid for state of job' >&2
                exit 170
                """);
        assertThat(command.toFile().setExecutable(true)).isTrue();

        assertThat(allocation.release(List.of("n2"))).isEmpty();
        assertThat(folder.resolve("pbs_release_nodes.asked")).exists();
    }

    private Allocation allocation(String system) throws IOException {
        Map<String, String> environment = StandIns.environment(system, folder);
        environment.put("PATH", folder + ":" + environment.get("PATH"));
        if (system.equals("lsf")) {
            environment.putAll(Map.of("LSB_JOBID", "7", "LSB_MCPU_HOSTS", "n1 2 n2 1 "));
        } else {
            Path nodes = Files.writeString(folder.resolve("nodes"), "n1\nn1\nn2\n");
            environment.putAll(
                    Map.of("PBS_JOBID", "7.head", "PBS_ENVIRONMENT", "PBS_BATCH", "PBS_NODEFILE", "" + nodes));
            environment.put(system.equals("torque") ? "PBS_NUM_PPN" : "NCPUS", "2");
        }
        return Allocation.detect(environment, "n1").orElseThrow();
    }
}
