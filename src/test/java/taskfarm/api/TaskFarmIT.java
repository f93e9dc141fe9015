package taskfarm.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.io.NotSerializableException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.e2e.Farm;
import taskfarm.workflow.call.StackFiles;

/** The API on this host, with this JVM as the caller. */
@Timeout(180)
class TaskFarmIT {
    @RegisterExtension
    final Farm scratch = new Farm();

    @TempDir
    Path folder;

    private final List<String> messages = new CopyOnWriteArrayList<>();

    private static final class Unserializable extends Exception {
        final Object held = new Object();
    }

    /** Stands for a linked structure that is too deep to read back. */
    private static final class TooDeep implements Serializable {
        private Object readResolve() {
            throw new StackOverflowError();
        }
    }

    private TaskFarmBuilder builder() {
        return TaskFarm.builder().workers(2).folder(folder).messages(messages::add);
    }

    private static List<Integer> upTo(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    private static Throwable causeOf(Future<?> call) {
        return catchThrowableOfType(CallException.class, call::get).getCause();
    }

    private static int hang(String pidFile) throws Exception {
        Files.writeString(Path.of(pidFile), ProcessHandle.current().pid() + "\n");
        Thread.sleep(Duration.ofMinutes(5).toMillis());
        return 0;
    }

    @AfterEach
    void nothingIsLeft() {
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void mapsInOrderInFewJvmsWithSeedsThatStackingDoesNotChange() throws Exception {
        RemoteFunction<Integer, long[]> facts =
                n -> new long[] {n, TaskFarm.seed(), ProcessHandle.current().pid()};
        List<long[]> automatic;
        List<long[]> given;
        try (TaskFarm farm = builder().seed(7).time(Duration.ofMillis(1)).open()) {
            automatic = farm.map(facts, upTo(300));
            assertThat(farm.map(facts, List.of())).isEmpty();
            assertThat(Files.getPosixFilePermissions(
                            folder.toFile().listFiles()[0].toPath()))
                    .isEqualTo(PosixFilePermissions.fromString("rwx------"));
        }
        assertThat(messages)
                .filteredOn(text -> text.startsWith("warning: the overhead"))
                .hasSize(1);
        try (TaskFarm farm = builder().seed(7).stack(100).open()) {
            given = farm.map(facts, upTo(300));
        }

        assertThat(automatic).extracting(call -> (int) call[0]).isEqualTo(upTo(300));
        assertThat(automatic)
                .extracting(call -> call[1])
                .doesNotHaveDuplicates()
                .isEqualTo(given.stream().map(call -> call[1]).toList());
        assertThat(automatic.stream().map(call -> call[2]).distinct()).hasSize(2);
        assertThat(given.stream().map(call -> call[2]).distinct()).hasSize(3);
    }

    @Test
    void callsThatProveShortShareAJvmWhateverWasExpectedAndLongOnesDoNot() throws Exception {
        RemoteFunction<Long, Long> sleep = millis -> {
            Thread.sleep(millis);
            return ProcessHandle.current().pid();
        };
        try (TaskFarm farm = builder().workers(1).time(Duration.ofHours(1)).open()) {
            List<Long> pids = farm.map(sleep, List.of(0L, StackFiles.WORK_PER_JVM.toMillis(), 0L, 0L));

            assertThat(pids).containsExactly(pids.get(0), pids.get(0), pids.get(2), pids.get(2));
            assertThat(pids.get(2)).isNotEqualTo(pids.get(0));
        }
        try (TaskFarm farm = builder().workers(1).options("--timeout=1h").open()) {
            assertThat(farm.map(sleep, List.of(0L, 0L))).doesNotHaveDuplicates();
        }
    }

    @Test
    void jvmsThatTakeOverStacksRunEachCallOnce() throws Exception {
        String record = scratch.path("record").toString();
        RemoteFunction<Integer, long[]> noted = n -> {
            Files.writeString(Path.of(record), n + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            return new long[] {n, ProcessHandle.current().pid()};
        };
        try (TaskFarm farm = builder().workers(3).open()) {
            List<long[]> calls = farm.map(noted, upTo(500));

            assertThat(calls).extracting(call -> (int) call[0]).isEqualTo(upTo(500));
            int stacks = 3 * 16;
            assertThat(calls.stream().map(call -> call[1]).distinct()).hasSizeLessThan(stacks);
        }
        assertThat(scratch.read("record").lines().map(Integer::valueOf).sorted())
                .isEqualTo(upTo(500));
    }

    @Test
    void aJvmHoldsTheArgumentsOfOneStackAtATime() throws Exception {
        List<byte[]> arguments = Collections.nCopies(16, new byte[8 << 20]);
        try (TaskFarm farm = builder().workers(1).memory(64 << 20).open()) {
            List<Long> pids = farm.map(bytes -> ProcessHandle.current().pid(), arguments);

            assertThat(pids).hasSize(16);
            assertThat(pids.stream().distinct()).hasSizeLessThan(16);
        }
    }

    private static Object misbehave(String how) throws Exception {
        System.out.println("out " + how);
        System.err.println("err " + how);
        switch (String.valueOf(how)) {
            case "throw" -> throw new IllegalStateException("on purpose");
            case "odd throw" -> throw new Unserializable();
            case "odd result" -> {
                return new Object();
            }
            case "exit" -> System.exit(0);
            case "kill" ->
                new ProcessBuilder("bash", "-c", "kill -KILL $PPID").start().waitFor();
            case "kill job" ->
                new ProcessBuilder("bash", "-c", "kill -KILL 0").start().waitFor();
            case "heap" -> {
                return new long[20_000_000].length;
            }
            default -> Thread.currentThread().interrupt();
        }
        return how;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCallThatFailsInAnyWayCostsOnlyItself(boolean inStacksTakenOver) throws Exception {
        List<String> ways = Arrays.asList(
                "a", "throw", "odd throw", "odd result", "exit", null, "kill", "b", "kill job", "heap", "c");
        TaskFarmBuilder builder =
                inStacksTakenOver ? builder().workers(1) : builder().stack(100);
        try (TaskFarm farm = builder.memory(32 << 20).open()) {
            List<Future<Object>> calls = farm.mapAll(TaskFarmIT::misbehave, ways);

            for (int good : new int[] {0, 5, 7, 10}) {
                assertThat(calls.get(good).get()).isEqualTo(ways.get(good));
            }
            assertThat(causeOf(calls.get(1)))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessage("on purpose");
            assertThat(causeOf(calls.get(1)).getStackTrace()[0].getMethodName()).isEqualTo("misbehave");
            assertThat(causeOf(calls.get(2))).hasMessageContainingAll("Unserializable", "TaskFarmIT.misbehave(");
            assertThat(causeOf(calls.get(3))).isInstanceOf(NotSerializableException.class);
            assertThat(causeOf(calls.get(4))).hasMessageContaining("status 0");
            assertThat(causeOf(calls.get(6))).hasMessageContaining("SIGKILL");
            assertThat(causeOf(calls.get(8))).hasMessageContaining("its job was ended");
            assertThat(causeOf(calls.get(9))).isInstanceOf(OutOfMemoryError.class);
        }
        assertThat(messages)
                .contains("output of call 1:\nout throw\nerr throw", "output of call 4:\nout exit\nerr exit")
                .noneMatch(message -> message.contains("out a") || message.contains("out c"));
    }

    @Test
    void aFailureOnTheCallersSideCostsNoOtherCallItsResult() throws Exception {
        RemoteFunction<Integer, Object> function = n -> {
            System.out.println("shown");
            return n == 0 ? new TooDeep() : n;
        };
        TaskFarmBuilder builder = builder().output(Output.ALWAYS).messages(message -> {
            throw new IllegalStateException("this receiver fails on purpose");
        });
        try (TaskFarm farm = builder.stack(2).open()) {
            List<Future<Object>> calls = farm.mapAll(function, upTo(2));

            assertThat(causeOf(calls.get(0))).hasMessageContaining("can't be deserialized here");
            assertThat(calls.get(1).get()).isEqualTo(1);
        }
    }

    @Test
    void mapStopsTheOthersAtTheFirstError() {
        String pidFile = scratch.path("pid").toString();
        RemoteFunction<Integer, Integer> function = n -> {
            while (n == 1 && !(Files.exists(Path.of(pidFile)) && Files.size(Path.of(pidFile)) > 0)) {
                Thread.sleep(10);
            }
            System.out.println("unwanted");
            return n == 1 ? 1 / (n - 1) : hang(pidFile);
        };
        try (TaskFarm farm = builder().stack(1).output(Output.NEVER).open()) {
            CallException failure = catchThrowableOfType(CallException.class, () -> farm.map(function, upTo(2)));
            assertThat(failure.index()).isEqualTo(1);
            assertThat(failure).hasCauseInstanceOf(ArithmeticException.class);
            assertThat(scratch.isAlive("pid")).isFalse();
        }
        assertThat(messages).noneMatch(message -> message.contains("unwanted"));
    }

    @Test
    void aCallWaitsOnlySoLongAndCancellingOrClosingStopsIt() throws Exception {
        String first = scratch.path("first").toString();
        String second = scratch.path("second").toString();
        TaskFarm farm = builder().workers(1).output(Output.ALWAYS).open();
        Future<Integer> left;
        try (farm) {
            Future<Integer> busy = farm.submit(() -> hang(first));
            scratch.awaitFile("first");
            assertThat(causeOf(farm.submit(() -> 1, Duration.ofMillis(50)))).isInstanceOf(TimeoutException.class);

            assertThat(busy.cancel(true)).isTrue();
            assertThat(farm.submit(() -> misbehave("1x"), Duration.ofMinutes(2)).get())
                    .isEqualTo("1x");
            assertThat(scratch.isAlive("first")).isFalse();
            assertThat(messages).contains("output of call 0:\nout 1x\nerr 1x");

            left = farm.submit(() -> hang(second), Duration.ZERO);
            scratch.awaitFile("second");
        }
        assertThat(left.isCancelled()).isTrue();
        assertThat(scratch.isAlive("second")).isFalse();
        assertThatThrownBy(() -> farm.submit(() -> 1)).hasMessage("the farm is closed");
    }

    @Test
    void mistakesAreNamed() {
        try (TaskFarm farm = builder().options("--cores", "3").open()) {
            assertThatThrownBy(() -> farm.map(n -> n + messages.size(), upTo(1)))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("holds a taskfarm.api.TaskFarmIT");
            assertThatThrownBy(() -> farm.map(n -> n, List.of(1, new Object()))).hasMessageStartingWith("argument 1");
            assertThat(causeOf(farm.submit(() -> 1)))
                    .isInstanceOf(IOException.class)
                    .hasMessageContaining("cores");
        }
        try (TaskFarm farm = builder().options("--queue", "short").open()) {
            assertThatThrownBy(() -> farm.map(n -> n, upTo(1))).hasMessageContaining("unknown option `--queue`");
        }
        assertThatThrownBy(TaskFarm::seed).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void theExampleCompilesAndRunsAgainstTheDistribution() {
        scratch.environment.put("JAR", Farm.HOME.resolve("lib/scheduler.jar").toString());
        scratch.environment.put("JDK", System.getProperty("java.home"));
        Farm.Result result =
                scratch.bash("mkdir 'a {} $b' && cd 'a {} $b' && \"$JDK/bin/javac\" -Werror -d . -cp \"$JAR\""
                        + " \"${JAR%/lib/*}/jobfiles/java/Pi.java\" && \"$JDK/bin/java\" -cp \"$JAR:.\" Pi && ls");

        assertThat(result.out())
                .as(result.err())
                .matches("pi is about 3\\.141\\d*\none more call ran on .+\nPi.class\n");
    }
}
