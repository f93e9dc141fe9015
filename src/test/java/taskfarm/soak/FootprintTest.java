package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The soak's checks of threads, descriptors and memory can fail. */
class FootprintTest {
    @Test
    void objectsToARealProcessThatLeaks() throws IOException {
        String leak = """
                echo; read -r
                exec 3<&0 4<&0 5<&0 6<&0 7<&0 8<&0; printf -v kept '%*s' 40000000 ''
                echo; read -r
                """;
        Process bash = new ProcessBuilder("bash", "-c", leak).start();
        try {
            bash.getInputStream().read();
            Footprint before = Footprint.of(bash.pid());
            bash.getOutputStream().write('\n');
            bash.getOutputStream().flush();
            bash.getInputStream().read();
            Footprint after = Footprint.of(bash.pid());

            assertThatThrownBy(() -> after.assertBackAt(before)).hasMessageContaining("[descriptors]");
            assertThatThrownBy(() -> Footprint.assertFlatMemory(List.of(before, after)))
                    .hasMessageContaining("peak resident");
            assertThat(after.threads()).isOne();
            assertThat(Footprint.of(ProcessHandle.current().pid()).threads()).isGreaterThan(1);
        } finally {
            bash.destroyForcibly();
        }
    }

    @Test
    void objectsToAThreadLeftByEachJoinOfOneWave() {
        Footprint first = new Footprint(20, 30, 90_000);

        assertThatCode(() -> new Footprint(23, 33, 90_000).assertBackAt(first)).doesNotThrowAnyException();
        assertThatThrownBy(() -> new Footprint(20 + Site.HOSTS.size(), 30, 90_000).assertBackAt(first))
                .hasMessageContaining("[threads]");
    }

    @Test
    void tellsASawtoothFromOneThatClimbsAQuarterMegabyteEachJoin() {
        IntToLongFunction sawtooth = wave -> 90_000 + wave % 5 * 15_000;

        assertThatCode(() -> Footprint.assertFlatMemory(fiftyWaves(sawtooth))).doesNotThrowAnyException();
        assertThatThrownBy(() -> Footprint.assertFlatMemory(
                        fiftyWaves(wave -> sawtooth.applyAsLong(wave) + 256L * Site.HOSTS.size() * wave)))
                .hasMessageContaining("peak resident");
    }

    private static List<Footprint> fiftyWaves(IntToLongFunction residentKb) {
        return IntStream.range(0, 50)
                .mapToObj(wave -> new Footprint(20, 30, residentKb.applyAsLong(wave)))
                .toList();
    }
}
