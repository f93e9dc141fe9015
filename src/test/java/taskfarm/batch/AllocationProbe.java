package taskfarm.batch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import taskfarm.input.Hostfile;
import taskfarm.input.InputFile;
import taskfarm.os.Raw;

/** Stands in for the master in a real allocation: it prints what it finds, and runs a script as each host's agent. */
final class AllocationProbe {
    /** A word that any shell, quoting or locale on the way would damage. */
    static final String AWKWARD = "a  'b\" $HOME `x` \\n;*%s!\n#$ \u00e9\u00ff";

    /** Prints the agent's name, its real host and its first argument in hexadecimal. */
    static final String REPORT = "echo \"agent ${SLURMD_NODENAME:-$3} on $(uname -n)"
            + " $(printf %s \"$1\" | od -An -v -tx1 | tr -d ' \\n')\"";

    private AllocationProbe() {}

    static String report(String host) {
        return "agent " + host + " on " + host + " " + HexFormat.of().formatHex(Raw.bytes(AWKWARD));
    }

    /** The modes are {@code describe}, {@code agents SCRIPT}, {@code shared SCRIPT} and {@code job ENVIRON SCRIPT}. */
    static List<String> command(String... arguments) {
        List<String> classPath = Arrays.stream(
                        System.getProperty("java.class.path").split(":"))
                .map(entry -> Path.of(entry).toAbsolutePath())
                .filter(Files::isDirectory)
                .map(Path::toString)
                .toList();
        List<String> words = new ArrayList<>(List.of(
                "/usr/bin/env",
                "LC_ALL=C",
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                String.join(":", classPath),
                AllocationProbe.class.getName()));
        words.addAll(List.of(arguments));
        return words;
    }

    public static void main(String[] arguments) throws Exception {
        Map<String, String> environment = variables(Path.of("/proc/self/environ"));
        String host = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        if (arguments[0].equals("job")) {
            Map<String, String> job = JobEnvironment.of(variables(Path.of(arguments[1])), environment, false);
            ExternalCommand.Result result = ExternalCommand.of("sh", "-c", arguments[2])
                    .environment(job)
                    .run();
            System.out.print(result.stdout() + result.stderr());
            return;
        }
        Allocation allocation = Allocation.detect(environment, host)
                .orElseGet(() -> Allocation.overSsh(
                        Hostfile.read(new InputFile("/proc/self/cwd", environment.get("HOSTS")), Grant::new),
                        host,
                        environment));
        describe(allocation);
        if (arguments.length > 1) {
            run(allocation, environment, arguments[0].equals("shared"), arguments[1]);
        }
    }

    private static void describe(Allocation allocation) {
        System.out.println("grants "
                + allocation.grants().stream()
                        .map(g -> g.host() + ":" + g.cpus())
                        .toList()
                + " here " + allocation.here().map(Grant::host).orElse("none")
                + " cores " + allocation.coresPerWorker()
                + " task " + TaskIndex.indexOfMany(System.getenv()).orElse(-1));
        System.out.println("gigabytes "
                + allocation.grants().stream().map(g -> g.memory() >> 30).toList());
        System.out.println("minutes left "
                + allocation
                        .end()
                        .or(allocation::endAtStart)
                        .filter(end -> !end.equals(Instant.MAX))
                        .map(end -> ""
                                + Duration.between(Instant.now(), end)
                                                .plusMinutes(5)
                                                .toMinutes()
                                        / 10
                                        * 10)
                        .orElse("unknown"));
    }

    private static void run(Allocation allocation, Map<String, String> environment, boolean inPairs, String script)
            throws InterruptedException {
        List<String> command = List.of("/bin/bash", "-c", script, "agent", AWKWARD);
        CountDownLatch left = new CountDownLatch(allocation.grants().size());
        AgentLaunchers.Listener onExit = (hosts, clean, reason) -> {
            System.out.println("gone " + hosts + ": " + reason);
            hosts.forEach(name -> left.countDown());
        };
        SlurmSteps steps = new SlurmSteps(new SlurmComponent(environment, -1), command);
        try (AgentLaunchers start = inPairs
                ? new AgentLaunchers(SlurmSteps.tools(environment), System.out::writeBytes, onExit)
                        .launch(() -> steps.launchers(
                                allocation.grants(), (allocation.grants().size() + 1) / 2))
                : allocation.startAgents(allocation.grants(), command, System.out::writeBytes, onExit)) {
            left.await();
        }
    }

    private static Map<String, String> variables(Path environ) throws IOException {
        Map<String, String> variables = new HashMap<>();
        for (String entry : Raw.of(Files.readAllBytes(environ)).split("\0")) {
            variables.put(entry.substring(0, entry.indexOf('=')), entry.substring(entry.indexOf('=') + 1));
        }
        return variables;
    }
}
