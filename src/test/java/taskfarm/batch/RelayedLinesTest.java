package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import taskfarm.os.Raw;

class RelayedLinesTest {
    private final List<String> passed = new ArrayList<>();
    private final RelayedLines relay = new RelayedLines(lines -> passed.add(Raw.of(lines)));

    @Test
    void theLongestLineIsPassedOnAtOnce() {
        String line = "a".repeat(65_535) + "\n";
        for (int at = 0; at < line.length(); at += 4096) {
            relay.feed(line.substring(at, at + 4096));
        }
        assertThat(passed).containsExactly(line);
    }

    @Test
    void aLineWithoutEndIsNotHeldForEver() {
        relay.feed("a".repeat(70_000));
        assertThat(passed).hasSize(1);
    }

    @Test
    void piecesOfTwoHostsArePutTogetherAgain() {
        List<String> first = pieces("a".repeat(20_000) + "\n", "0".repeat(16));
        List<String> second = pieces("b".repeat(20_000) + "\n", "1".repeat(16));
        for (int i = 0; i < first.size(); i++) {
            relay.feed(first.get(i));
            relay.feed(second.get(i));
        }
        assertThat(passed).containsExactly("a".repeat(20_000) + "\n", "b".repeat(20_000) + "\n");
    }

    @Test
    void everyByteArrivesAsItWasWritten() {
        String text = "short\n\n\036" + "0".repeat(16) + "+no piece\n" + "\0\u00ff\r".repeat(640) + "\nno newline";
        pieces(text, "0".repeat(16)).forEach(relay::feed);
        assertThat(String.join("", passed)).isEqualTo(text);
    }

    private static List<String> pieces(String text, String sender) {
        List<String> pieces =
                List.of(Raw.of(RelayedLines.inPieces(text, sender)).split("(?<=\n)"));
        assertThat(pieces).allMatch(piece -> piece.endsWith("\n") && piece.length() < 1024);
        return pieces;
    }
}
