package taskfarm.workflow.map;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TemplateFileTest {
    @Test
    void bracesMeanTheSameWhereverABlockEnds(@TempDir Path folder) throws IOException {
        String tail = "${key} {key}{{key}} {other}\r\n";
        for (int inFirstBlock = 0; inFirstBlock <= tail.length(); inFirstBlock++) {
            String head = "x".repeat(TemplateFile.BLOCK - inFirstBlock);
            Path copy = folder.resolve("copy" + inFirstBlock);

            TemplateFile.scan(Files.writeString(folder.resolve("in"), head + tail), name -> true)
                    .copy(copy, Map.of("key", "$1\\"));

            assertThat(Files.readString(copy).substring(head.length())).isEqualTo("${key} $1\\{$1\\} {other}\r\n");
        }
    }
}
