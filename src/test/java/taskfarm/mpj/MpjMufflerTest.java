package taskfarm.mpj;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class MpjMufflerTest {
    @Test
    void otherThreadsPrintAsBefore() throws InterruptedException {
        PrintStream out = System.out;
        PrintStream err = System.err;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setErr(new PrintStream(printed, true, ISO_8859_1));
        try {
            Daemon.start("test-muffled", () -> {
                        MpjMuffler.muffleThisThread();
                        new Exception("from MPJ").printStackTrace();
                    })
                    .join();
            System.err.print("é");
            System.err.write(new byte[] {-1}, 0, 1);
            System.err.println("é");
        } finally {
            System.setOut(out);
            System.setErr(err);
        }

        assertThat(printed.toString(ISO_8859_1)).isEqualTo("éÿé\n");
    }
}
