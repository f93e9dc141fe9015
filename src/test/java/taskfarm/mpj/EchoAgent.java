package taskfarm.mpj;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import taskfarm.protocol.Link;
import taskfarm.protocol.Secret;

/** An agent in a JVM of its own, which sends back what it gets until the link ends or it is told to leave. */
record EchoAgent(Process process) implements AutoCloseable {
    static final byte[] LEAVE = {'q'};
    static final int FAREWELL_FRAMES = 3;

    public static void main(String[] args) throws IOException {
        System.setErr(new PrintStream(OutputStream.nullOutputStream(), true, US_ASCII)); // as the command line does
        Secret secret = Secret.parse(new String(System.in.readAllBytes(), US_ASCII));
        try (Link link = AgentConnector.connect(
                LoopbackMaster.HERE, Integer.parseInt(args[0]), secret, LoopbackMaster.PATIENCE)) {
            for (byte[] frame = link.receive(); !Arrays.equals(frame, LEAVE); frame = link.receive()) {
                link.send(frame);
            }
            for (int i = 0; i < FAREWELL_FRAMES; i++) {
                link.send(new byte[Link.MAX_FRAME]);
            }
        }
        Runtime.getRuntime().halt(0);
    }

    static EchoAgent start(LoopbackMaster loopback, Path directory) throws IOException {
        List<String> classPath = Stream.of(System.getProperty("java.class.path").split(":", -1))
                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                .toList();
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                String.join(":", classPath),
                EchoAgent.class.getName(),
                Integer.toString(loopback.listener.port()));
        builder.environment().keySet().removeAll(List.of("MPJ_HOME", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        Process process =
                builder.directory(directory.toFile()).redirectErrorStream(true).start();
        try (OutputStream stdin = process.getOutputStream()) {
            stdin.write(loopback.secret.text().getBytes(US_ASCII));
        }
        return loopback.closeLater(new EchoAgent(process));
    }

    void freeze() throws Exception {
        signal("STOP");
        await().atMost(LoopbackMaster.PATIENCE)
                .until(() -> Files.readString(Path.of("/proc/" + process.pid() + "/stat"))
                        .contains(") T "));
    }

    void thaw() throws Exception {
        signal("CONT");
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private void signal(String name) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }
}
