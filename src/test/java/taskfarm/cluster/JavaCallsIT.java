package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;

/** The Java API through a real SLURM, and through a real sshd in front of it. */
class JavaCallsIT extends OnCluster {
    private static final String CALLER = """
            import java.nio.file.*;
            import java.time.Duration;
            import java.util.List;
            import java.util.concurrent.*;
            import taskfarm.api.*;

            public class Caller {
                static String where(int n) throws Exception {
                    if (n == 2) {
                        Runtime.getRuntime().halt(9);
                    } else if (n == 5) {
                        ProcessHandle master = ProcessHandle.current().parent().get().parent().get();
                        master.destroy();
                        Thread.sleep(300_000);
                    }
                    return n + " " + System.getenv("SLURMD_NODENAME").charAt(0) + " "
                            + Caller.class.getResource("Caller.class").getPath().contains("/far%20away/");
                }

                public static void main(String[] args) throws Exception {
                    TaskFarmBuilder builder = TaskFarm.builder().time(Duration.ofSeconds(10)).memory(64 << 20);
                    List<Integer> numbers = List.of(1, 2, 3, 4);
                    if (args.length > 0) {
                        numbers = List.of(1, 2, 3, 4, 5);
                        builder.workers(1);
                        builder.remote(args[0]).options("--setup", "export XDG_CACHE_HOME=none JAVA_HOME=" + args[1]);
                    } else {
                        builder.stack(2);
                    }
                    try (TaskFarm farm = builder.backend("slurm").open()) {
                        for (Future<String> call : farm.mapAll(Caller::where, numbers)) {
                            show(call);
                        }
                    }
                    if (args.length == 0) {
                        try (TaskFarm farm = builder.options("--batch-option=--hold").open()) {
                            show(farm.submit(() -> "ran", Duration.ofMillis(1)));
                        }
                    }
                }

                static void show(Future<String> call) throws Exception {
                    try {
                        System.out.println(call.get());
                    } catch (ExecutionException e) {
                        System.out.println(e.getCause().toString().replaceFirst("after .*", ""));
                    }
                }
            }
            """;
    private static final String JAVA = "\"$JDK/bin/java\" -cp \"$JAR:classes\" Caller";

    @BeforeEach
    void compile() {
        farm.environment.put("JAR", Farm.HOME.resolve("lib/scheduler.jar").toString());
        farm.environment.put("JDK", System.getProperty("java.home"));
        farm.write("Caller.java", CALLER);
        exited(0, farm.bash("\"$JDK/bin/javac\" -cp \"$JAR\" -d classes Caller.java"));
    }

    private void assertOutcomes(String out, boolean fromCopy) {
        assertThat(out.lines())
                .startsWith(
                        "1 n " + fromCopy,
                        "java.io.IOException: its JVM ended in mid-call, with status 9",
                        "3 n " + fromCopy,
                        "4 n " + fromCopy);
        assertThat(ask("head", "squeue -h -t PD")).isEmpty();
        assertThat(ask("head", "find . -name 'scheduler-calls-*'")).isEmpty();
    }

    @Test
    void callsRunThroughSlurmAndOneThatStaysQueuedIsWithdrawn() {
        String out = ask("head", JAVA);
        assertOutcomes(out, false);
        assertThat(out).endsWith("java.util.concurrent.TimeoutException: no worker was free");
    }

    @Test
    void callsRunRemotelyFromACopyOfTheClassPathAndAnInterruptedStackKeepsItsResults() {
        TestCluster.requireInstalled("/usr/bin/rsync");
        cluster.startSshd("head");
        String out = ask("n4", JAVA + " \"head:$PWD/far away\" \"$JDK\"");
        assertOutcomes(out, true);
        assertThat(out).contains("IOException: the run ended with status 143");
    }
}
