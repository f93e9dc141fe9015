package taskfarm.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileGlobTest {
    @ParameterizedTest
    @CsvSource({
        "*.bam,/w[1]/a.bam,true",
        "*.bam,/w[1]/d/a.bam,false",
        "*.bam,/w[1]/.a.bam,false",
        "../*/a?,/x/a1,true",
        "*/a,/w[1]/d,false",
        "./d/../a,/w[1]/a,true",
        "a[1].txt,/w[1]/a[1].txt,true",
        "a[1].txt,/w[1]/a1.txt,true",
        "/*,/a,true",
        "*.BAM,/w[1]/a.bam,false"
    })
    void matchesAsAShellDoes(String typed, String name, boolean matches) {
        assertThat(FileGlob.of("/w[1]", typed).matches(name)).isEqualTo(matches);
    }

    @Test
    void theDigestFollowsNamesSizesAndTimesButNotThePlace(@TempDir Path folder) throws IOException {
        Files.writeString(Files.createDirectories(folder.resolve("a/sub")).resolve("x"), "1");
        Set<Long> digests = new HashSet<>(
                Set.of(FileGlob.of(folder + "/a", "*/*").look(List.of()).digest()));
        Files.move(folder.resolve("a"), folder.resolve("b"));
        FileGlob glob = FileGlob.of(folder + "/b", "*/*");
        assertThat(digests.add(glob.look(List.of()).digest())).isFalse();

        Path file = folder.resolve("b/sub/x");
        Files.setLastModifiedTime(file, FileTime.fromMillis(5));
        assertThat(digests.add(glob.look(List.of()).digest())).isTrue();
        Files.setLastModifiedTime(Files.writeString(file, "22"), FileTime.fromMillis(5));
        assertThat(digests.add(glob.look(List.of()).digest())).isTrue();
        Files.move(file, file.resolveSibling("y"));
        assertThat(digests.add(glob.look(List.of()).digest())).isTrue();
        assertThat(glob.look(List.of(folder + "/b/sub/y")).files()).isZero();
    }
}
