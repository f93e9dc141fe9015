package taskfarm.process;

import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import taskfarm.job.Outcome;
import taskfarm.os.ThisProcess;

/** A JVM for tests to kill and freeze: {@code FOLDER LEASE_MILLIS SCRIPT} runs one job and prints its cause. */
public final class OneJobFarm {
    private OneJobFarm() {}

    public static List<String> command(Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-cp",
                Arrays.stream(System.getProperty("java.class.path").split(":"))
                        .map(entry -> new File(entry).getAbsolutePath())
                        .collect(Collectors.joining(":")),
                main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    public static void main(String[] arguments) {
        List<String> environment = new ArrayList<>();
        ThisProcess.environment().forEach((name, value) -> environment.add(name + "=" + value));
        try (Supervisor supervisor =
                Supervisor.start(Supervisor.drawMark(), environment, Duration.ofHours(1), System.err::writeBytes, "")) {
            Duration lease = Duration.ofMillis(Long.parseLong(arguments[1]));
            if (!lease.isZero()) {
                Thread renewer = new Thread(() -> renew(supervisor, lease));
                renewer.setDaemon(true);
                supervisor.renewLease(lease);
                renewer.start();
            }
            Launch launch = JobBuilder.bash(Path.of(arguments[0]), arguments[2]).launch();
            Outcome outcome = supervisor.newSlot().run(launch, () -> {}, held -> {});
            System.out.print(outcome.cause());
        }
    }

    private static void renew(Supervisor supervisor, Duration lease) {
        try {
            while (true) {
                Thread.sleep(50);
                supervisor.renewLease(lease);
            }
        } catch (InterruptedException ending) {
            Thread.currentThread().interrupt();
        }
    }
}
