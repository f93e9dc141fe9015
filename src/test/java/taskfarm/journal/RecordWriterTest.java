package taskfarm.journal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import taskfarm.os.Raw;

class RecordWriterTest {
    @Test
    void writesNumbersOfEveryLengthInDecimal() {
        LongStream aroundPowers =
                LongStream.iterate(1, power -> 10 * power).limit(19).flatMap(p -> LongStream.of(p - 1, p, p + 1, -p));
        for (long number : LongStream.concat(aroundPowers, LongStream.of(Long.MAX_VALUE, Long.MIN_VALUE))
                .toArray()) {
            RecordWriter out = new RecordWriter();
            out.begin("t").putKnown("n", number).end();
            assertThat(Raw.of(out.take())).endsWith(" t\tn=" + number + "\n");
        }
    }
}
