package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import taskfarm.batch.ExternalCommand;
import taskfarm.batch.ExternalCommand.Result;
import taskfarm.e2e.Farm;
import taskfarm.os.Raw;
import taskfarm.os.Shell;

/**
 * A real SLURM cluster of a test class's own: {@code head}, and {@code n1} to {@code n4} with four CPUs each; see
 * {@code src/test/cluster/README.md}. Use it as {@code @RegisterExtension static final TestCluster cluster}. It comes
 * up before the first test and goes down after the last. Where it can't, each test is skipped with the reason, or
 * fails if the variable {@code SCHEDULER_REQUIRE_CLUSTER} is set.
 */
public final class TestCluster implements BeforeEachCallback, AfterAllCallback {
    private static final Path SCRIPTS = Path.of("src/test/cluster").toAbsolutePath();
    private static final String SCRIPT = SCRIPTS.resolve("slurm-cluster").toString();
    private static final Duration LIMIT = Duration.ofMinutes(3);

    private final Map<String, String> environment = new HashMap<>();
    private final Thread downAtExit = new Thread(() -> script("down"));
    private final String settings;
    private Path directory;

    /** @param settings lines for slurm.conf, which replace its own for the same setting */
    public TestCluster(String... settings) {
        this.settings = String.join("\n", settings);
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        if (directory != null) {
            return;
        }
        require(ExternalCommand.of("id", "-u").run().stdout().strip().equals("0"), "the test cluster needs root");
        requireInstalled("/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged", "/usr/bin/srun");
        Result namespaces = ExternalCommand.of("unshare", "--net", "--pid", "--mount", "--fork", "true")
                .run();
        require(namespaces.succeeded(), "the test cluster needs namespaces: " + namespaces.complaint());
        directory = Files.createTempDirectory(Path.of("/tmp"), "cluster");
        check(ExternalCommand.of("chmod", "go+x", directory.toString()).run());
        System.getenv().forEach((name, value) -> environment.put(name, Raw.fromText(value)));
        environment.keySet().removeIf(name -> name.matches("(SLURM|SBATCH|SRUN|SALLOC|SGE|PBS|LSB).*"));
        environment.put("CLUSTER_DIR", directory.resolve("slurm").toString());
        environment.put("PATH", Files.createDirectory(directory.resolve("bin")) + ":" + System.getenv("PATH"));
        environment.put("OMPI_ALLOW_RUN_AS_ROOT", "1");
        environment.put("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
        Runtime.getRuntime().addShutdownHook(downAtExit);
        up();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (directory != null) {
            script("down");
            Runtime.getRuntime().removeShutdownHook(downAtExit);
            check(ExternalCommand.of("rm", "-rf", directory.toString()).run());
            directory = null;
        }
    }

    /** Takes everything down and brings it up as new, without sshd or Grid Engine, and with these further settings. */
    public void restart(String... further) {
        script("down");
        up(further);
    }

    private void up(String... further) {
        environment.put("SLURM_EXTRA", settings + "\n" + String.join("\n", further));
        script("up");
    }

    /**
     * Gives a test's folder to the ordinary account, as which commands run on the hosts {@code user@head} and so on.
     * From then on the test's PATH has a copy of the distribution, since the build may lie in root's home.
     *
     * @return that copy
     */
    public Path admitUser(Farm farm) {
        Path copy = directory.resolve("distribution");
        String script = """
                [ -e "$2" ] || { cp -a "$1" "$2" && chmod -R go+rX "$2"; } || exit
                chmod go+x "$3/.." && chown -R user: "$3"
                """;
        check(on("head", "sh", "-c", script, "sh", "" + Farm.HOME, "" + copy, "" + farm.directory()));
        farm.environment.putAll(variables());
        farm.environment.put("PATH", copy.resolve("bin") + ":" + environment.get("PATH"));
        farm.environment.put("XDG_CACHE_HOME", "/run/home/.cache");
        return copy;
    }

    /** Runs raw words on a host, in the cluster's own folder, and waits for them. */
    public Result on(String host, String... words) {
        return command(host, List.of(words)).run();
    }

    /** The same, to be given a directory, input or another limit, or to be started in the background. */
    public ExternalCommand command(String host, List<String> words) {
        return ExternalCommand.of(line(host, words.toArray(String[]::new)))
                .environment(environment)
                .in(directory.toString())
                .limit(LIMIT);
    }

    /** The line that runs these words on a host, in the caller's directory. It needs {@link #variables}. */
    public List<String> line(String host, String... words) {
        List<String> line = new ArrayList<>(List.of(SCRIPT, "on", host));
        line.addAll(List.of(words));
        return line;
    }

    public Map<String, String> variables() {
        Map<String, String> variables = new HashMap<>(environment);
        variables.keySet().removeIf(name -> !name.matches("CLUSTER_DIR|PATH|OMPI_ALLOW.*|SGE_ROOT"));
        return variables;
    }

    /** An environment for this JVM's own use, whose PATH holds only these programs, each of which runs on a host. */
    public Map<String, String> forwarding(String host, String... programs) throws IOException {
        Path folder = Files.createTempDirectory(directory, "forward");
        for (String program : programs) {
            String line = Shell.join(line(host, program));
            executable(folder.resolve(program), "PATH=" + Shell.quote(environment.get("PATH")) + " exec " + line);
        }
        Map<String, String> forwarding = new HashMap<>(environment);
        forwarding.put("PATH", folder.toString());
        return forwarding;
    }

    /** Powers a host off: its processes die, and its peers hear nothing. */
    public void crash(String host) {
        script("crash", host);
    }

    public void boot(String host) {
        script("boot", host);
    }

    /** Cuts a host off the network; its processes live on. */
    public void cut(String host) {
        script("cut", host);
    }

    public void mend(String host) {
        script("mend", host);
    }

    /** Starts a real sshd on these hosts. From then on the {@code ssh} on every command's PATH can log in there. */
    public void startSshd(String... hosts) {
        requireInstalled("/usr/sbin/sshd", "/usr/bin/ssh");
        Path ssh = directory.resolve("ssh");
        if (!Files.exists(ssh)) {
            configureSsh(ssh);
        }
        for (String host : hosts) {
            check(on(host, "mkdir", "-p", "/run/sshd"));
            check(on(host, "/usr/sbin/sshd", "-f", ssh + "/sshd_config", "-E", ssh + "/sshd.log"));
            await().atMost(LIMIT)
                    .until(() -> on("head", "ssh", "-n", host, "true").succeeded());
        }
    }

    private void configureSsh(Path ssh) {
        String script = """
                mkdir "$1" && cd "$1" || exit
                for key in host_key id; do ssh-keygen -q -t ed25519 -N '' -f $key; done
                echo "* $(cat host_key.pub)" >known_hosts
                printf '%s\\n' "HostKey $1/host_key" "AuthorizedKeysFile $1/id.pub" 'StrictModes no' \\
                    'AuthenticationMethods publickey' 'Subsystem sftp internal-sftp' >sshd_config
                printf '%s\\n' "IdentityFile $1/id" "UserKnownHostsFile $1/known_hosts" 'IdentitiesOnly yes' \\
                    'KexAlgorithms curve25519-sha256' >config
                """;
        check(ExternalCommand.of("sh", "-c", script, "sh", ssh.toString()).run());
        executable(directory.resolve("bin/ssh"), "exec /usr/bin/ssh -F " + ssh + "/config");
    }

    /** Adds Grid Engine, with four slots each on n1 and n2 and the parallel environment {@code mpi}. */
    public void startGridEngine() {
        requireInstalled("/usr/lib/gridengine/sge_qmaster", "/usr/lib/gridengine/sge_execd", "/usr/bin/qconf");
        check(ExternalCommand.of(SCRIPTS.resolve("grid-engine").toString())
                .environment(environment)
                .limit(LIMIT)
                .run());
        environment.put("SGE_ROOT", environment.get("CLUSTER_DIR") + "/sge");
    }

    /** Adds the OpenPBS of this installation, unless it runs already. Its commands then come first on PATH. */
    public void startOpenPbs(String prefix) {
        if (!on("head", "test", "-e", "/run/pbs.conf").succeeded()) {
            check(ExternalCommand.of(SCRIPTS.resolve("openpbs").toString(), prefix)
                    .environment(environment)
                    .limit(LIMIT)
                    .run());
            environment.put("PATH", Path.of(prefix, "bin").toAbsolutePath() + ":" + environment.get("PATH"));
        }
    }

    /** Skips the test unless these files are there. */
    public static void requireInstalled(String... programs) {
        for (String program : programs) {
            require(Files.isExecutable(Path.of(program)), program + " is not installed");
        }
    }

    private static void require(boolean met, String reason) {
        if (!met) {
            assertThat(System.getenv("SCHEDULER_REQUIRE_CLUSTER")).as(reason).isNull();
            abort(reason);
        }
    }

    private void script(String... words) {
        List<String> line = new ArrayList<>(List.of(SCRIPT));
        line.addAll(List.of(words));
        check(ExternalCommand.of(line).environment(environment).limit(LIMIT).run());
    }

    private static void check(Result result) {
        assertThat(result.status()).as(result.complaint()).isZero();
    }

    static void executable(Path path, String command) {
        try {
            Files.writeString(path, "#!/bin/bash\n" + command + " \"$@\"\n");
            assertThat(path.toFile().setExecutable(true)).isTrue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
