package taskfarm.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.batch.Allocation;
import taskfarm.batch.Grant;
import taskfarm.os.UserError;

class HostfileTest {
    @TempDir
    Path folder;

    @Test
    void readsEveryCommonForm() throws IOException {
        String text = "\uFEFFa\r\n# b\r\n\r\n b Slots = 4 max_slots=8\r\nc:2 # two\nme@d\t3\ne\nE\ne\nfe80::1\nc:3";

        assertThat(read(text))
                .extracting(grant -> grant.host() + "/" + grant.cpus())
                .containsExactly("a/0", "b/4", "c/5", "me@d/3", "e/3", "fe80::1/0");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -oProxyCommand=x | hosts:2: '-oProxyCommand=x' is not a host name
            a,b              | hosts:2: 'a,b' is not a host name
            a b              | hosts:2: 'b' is not a count
            a:0              | hosts:2: '0' is not a count
            a:2 3            | hosts:2: '3' follows the count
            ''               | hosts: names no host
            """)
    void aMistakeIsNamedWithItsLine(String line, String message) {
        assertThatThrownBy(() -> read("# hosts\n" + line))
                .isInstanceOf(UserError.class)
                .hasMessageContaining(message);
    }

    @Test
    void aFileThatIsMissingOrEndlessIsRefused() {
        assertThatThrownBy(() -> open("no-such-hosts")).hasMessageStartingWith("no-such-hosts: no such file");
        assertThatThrownBy(() -> open("/dev/zero")).hasMessageContaining("not plain text");
        assertThatThrownBy(() -> read("\n".repeat(1_000_001))).hasMessageContaining("more than a million lines");
    }

    private List<Grant> read(String text) throws IOException {
        Files.writeString(folder.resolve("hosts"), text);
        return Allocation.overSsh(open("hosts"), "here", Map.of()).grants();
    }

    private List<Grant> open(String name) {
        return Hostfile.read(new InputFile(folder.toString(), name), Grant::new);
    }
}
