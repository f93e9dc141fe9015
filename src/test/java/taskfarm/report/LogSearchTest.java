package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.journal.Log;
import taskfarm.os.Raw;
import taskfarm.os.Regex;
import taskfarm.os.UserError;

class LogSearchTest {
    @TempDir
    Path folder;

    private Log log(String text) throws IOException {
        return Log.inFile(Files.writeString(folder.resolve("a.slog"), text).toString());
    }

    @Test
    void takesTheFirstGroupOrTheWholeOfTheLastMatch() throws IOException {
        Log log = log("E = -1.5\r\nE = -2.5 E = -3.5\r\nStep\n  7 Å\r\n\n");
        assertThat(LogSearch.of("E = (\\S+)").find(log).value()).isEqualTo("-3.5");
        assertThat(LogSearch.of("^E = \\S+$").find(log).value()).isEqualTo("E = -1.5");
        assertThat(LogSearch.of("F=(\\d)|Step\\n +(\\d)").find(log).value()).isEqualTo("7");
        assertThat(LogSearch.of(Raw.fromText("\\d Å")).find(log).value()).isEqualTo(Raw.fromText("7 Å"));
        assertThat(LogSearch.of("(\\d*)").find(log).value()).isEqualTo("7");
        assertThat(LogSearch.of("absent").find(log)).isNull();
    }

    @Test
    void findsTheLastLine() throws IOException {
        assertThat(LogSearch.lastLine().find(log("a\n  b c \r\n \n\n")).value()).isEqualTo("b c");
        assertThat(LogSearch.lastLine().find(log("a\n4")).value()).isEqualTo("4");
        assertThat(LogSearch.lastLine().find(log("10%\r99%\r")).value()).isEqualTo("99%");
        assertThat(LogSearch.lastLine().find(log(""))).isNull();
        assertThatIOException().isThrownBy(() -> LogSearch.lastLine().find(Log.inFile(folder + "/missing")));
        assertThatIOException().isThrownBy(() -> LogSearch.lastLine().find(Log.inFile(folder.toString())));
    }

    @Test
    void aMatchIsWholeWhereverABlockEnds() throws IOException {
        for (int edge : new int[] {LogSearch.BLOCK, LogSearch.BLOCK + (32 << 10)}) {
            for (int shift = 0; shift < 12; shift += 2) {
                Log log = log("9 " + "é".repeat(20_000) + "123456789" + "x".repeat(edge - shift));
                assertThat(LogSearch.of("\\d+").find(log).value()).isEqualTo("123456789");
            }
        }
    }

    @Test
    void readsOnlyTheEndOfAHugeBinaryLog() throws IOException {
        Log log = log("E=1\n");
        try (RandomAccessFile sparse = new RandomAccessFile(log.file(), "rw")) {
            sparse.seek(5L << 30);
            sparse.write(Raw.bytes("\u00ff\u00feE=2\u0000\u00c3"));
            sparse.setLength(sparse.length() + (1 << 20));
        }
        assertThat(LogSearch.of(".*E=(\\S+)").find(log).value()).isEqualTo("2");
    }

    @Test
    void aBadOrHopelessExpressionIsTheUsersError() throws IOException {
        assertThatThrownBy(() -> LogSearch.of("E=(\\d"))
                .isInstanceOf(UserError.class)
                .hasMessageStartingWith("--extract 'E=(\\d': Unclosed group");
        Log log = log("ab".repeat(100_000));
        assertThatThrownBy(() -> LogSearch.of("(a|b)*c").find(log)).isInstanceOf(UserError.class);
        assertThatThrownBy(() -> new LogSearch(new Regex("--extract", ".*c", 1_000_000)).find(log))
                .isInstanceOf(UserError.class)
                .hasMessageContaining("a.slog: --extract backtracks too much");
    }
}
