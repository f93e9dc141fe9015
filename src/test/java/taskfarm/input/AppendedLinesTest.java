package taskfarm.input;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.os.Raw;

class AppendedLinesTest {
    @TempDir
    Path folder;

    private static ReadPosition read(String text, List<String> lines) throws IOException {
        return new Lines("f", (line, number) -> lines.add(line)).read(new ByteArrayInputStream(Raw.bytes(text)));
    }

    private Optional<AppendedLines> growth(ReadPosition since, String now) throws IOException {
        try (FileChannel file = FileChannel.open(Files.write(folder.resolve("f"), Raw.bytes(now)))) {
            return AppendedLines.of(file, since);
        }
    }

    @Test
    void aFileThatGrowsByteByByteGivesTheLinesOfOneRead() throws IOException {
        String text = "one\r\n\r\ntwo\rthree\n\nfour\r\n";
        for (int start : new int[] {0, 3, 4, 5, 10, 11, 16}) {
            List<String> lines = new ArrayList<>();
            ReadPosition bookmark = read(text.substring(0, start), lines);
            for (int size = start; size <= text.length(); size++) {
                AppendedLines growth = growth(bookmark, text.substring(0, size)).orElseThrow();
                lines.addAll(growth.lines());
                bookmark = growth.end();
            }
            assertThat(lines).containsExactly("one", "", "two", "three", "", "four");
            assertThat(bookmark.lines()).isEqualTo(6);
        }
    }

    @Test
    void anEditIsNoGrowth() throws IOException {
        ReadPosition bookmark = read("a in\nb in", new ArrayList<>());
        for (String now : List.of("", "a in\n", "a in\nb input\n", "aa in\nb in\n", "a in\nc in\nd in\n")) {
            assertThat(growth(bookmark, now)).as(now).isEmpty();
        }
    }

    @Test
    void muchGrowthComesInPiecesOfWholeLines() throws IOException {
        String old = "dir old\n".repeat(20_000);
        ReadPosition bookmark = read(old, new ArrayList<>());
        AppendedLines growth;
        do {
            growth = growth(bookmark, old + "dir newer\n".repeat(250_000)).orElseThrow();
            assertThat(growth.lines().stream().distinct()).containsExactly("dir newer");
            bookmark = growth.end();
        } while (growth.isCut());
        assertThat(bookmark.lines()).isEqualTo(270_000);
    }
}
