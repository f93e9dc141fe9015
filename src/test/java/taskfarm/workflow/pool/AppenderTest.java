package taskfarm.workflow.pool;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AppenderTest {
    @TempDir
    Path folder;

    @Test
    void concurrentAppendsKnowTheirLineNumbers() throws Exception {
        Path file = Files.writeString(folder.resolve("jobs.txt"), "a\r\nb\rno newline");
        ExecutorService threads = Executors.newFixedThreadPool(8);
        List<Future<Integer>> numbers = new ArrayList<>();
        for (int i = 0; i < 80; i++) {
            List<String> lines = List.of("first " + i, "second " + i);
            numbers.add(threads.submit(() -> Appender.append(file, lines)));
        }
        threads.shutdown();
        for (int i = 0; i < 80; i++) {
            int number = numbers.get(i).get();
            assertThat(Files.readAllLines(file).subList(number - 1, number + 1))
                    .containsExactly("first " + i, "second " + i);
        }
        assertThat(Files.readAllLines(file)).hasSize(163).startsWith("a", "b", "no newline");
        assertThat(folder.toFile().list()).containsExactly("jobs.txt");
    }

    @Test
    void aFrozenHolderLosesTheLockAndCannotReleaseItsSuccessors() throws IOException {
        Path file = folder.resolve("lock");
        LockFile frozen = LockFile.take(file, Duration.ofMinutes(1));
        try (LockFile next = LockFile.take(file, Duration.ofMillis(100))) {
            assertThat(frozen.isHeld()).isFalse();
            frozen.close();
            assertThat(next.isHeld()).isTrue();
        }
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aFileThatIsNoTextIsLeftAlone() throws IOException {
        Path file = Files.writeString(folder.resolve("jobs.txt"), "a in\n", UTF_16);
        assertThatThrownBy(() -> Appender.append(file, List.of("b in"))).hasMessageContaining("UTF-16");
        assertThat(Files.readString(file, UTF_16)).isEqualTo("a in\n");
    }
}
