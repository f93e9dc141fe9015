package taskfarm.cluster;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import taskfarm.os.Shell;

/**
 * The commands of OpenPBS, Torque and LSF, which no package provides. The scripts in
 * {@code src/test/resources/stand-ins} run everything on this host. They answer as OpenPBS did in
 * {@code src/test/resources/pbs-answers}, and as the source and manuals of the others say.
 */
public final class StandIns {
    private static final Path SCRIPTS = Path.of("src/test/resources/stand-ins").toAbsolutePath();
    private static final Map<String, List<String>> COMMANDS = Map.of(
            "pbs", List.of("qsub", "qstat", "qdel", "pbsnodes", "pbsdsh", "pbs_tmrsh"),
            "torque", List.of("qsub", "qstat", "qdel", "pbsnodes", "pbsdsh"),
            "lsf", List.of("bsub", "bjobs", "bkill", "bhosts", "blaunch"));
    private static final List<String> BASICS =
            List.of("bash", "sh", "env", "setsid", "tee", "cat", "sleep", "touch", "uname");

    private StandIns() {}

    /**
     * A login node's environment. PATH holds the system's commands and a few basic ones, so that no real batch command
     * is found. The nodes are n1 to n4 with four CPUs each; a job's first host is n1. A file {@code down} in
     * {@code folder} takes the server down, and a file {@code no-history} makes OpenPBS forget jobs as they end.
     *
     * @param system pbs, torque or lsf
     */
    public static Map<String, String> environment(String system, Path folder) throws IOException {
        Path bin = Files.createDirectories(folder.resolve("bin"));
        for (String command : COMMANDS.get(system)) {
            TestCluster.executable(bin.resolve(command), "exec " + Shell.quote(SCRIPTS + "/" + command));
        }
        for (String command : BASICS) {
            Path usual = Path.of("/usr/bin", command);
            TestCluster.executable(bin.resolve(command), "exec " + (Files.exists(usual) ? usual : "/bin/" + command));
        }
        return new HashMap<>(Map.of(
                "PATH",
                bin.toString(),
                "HOME",
                folder.toString(),
                "STAND_IN",
                system,
                "STAND_IN_DIR",
                folder.toString()));
    }
}
