package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A snapshot makes the answers about a long run quicker, and never different. */
class LongRunIT {
    private static final String JOURNAL = "jobs.txt.run/journal-0001-0001.log";
    private static final String SNAPSHOT = "jobs.txt.run/snapshot";
    private static final String QUESTIONS = "scheduler status jobs.txt --json; scheduler log jobs.txt --lines 1-3;"
            + " scheduler results jobs.txt --lines 1-5,9000 --format json";

    @RegisterExtension
    final Farm farm = new Farm();

    /** Long lines make a long journal of few jobs. The run ends at its fourth. */
    @BeforeEach
    void runTheFirstJobs() {
        farm.script("job", "echo $1; [[ $1 != 4 || -e mended ]]");
        farm.bash("seq 9000 | sed 's/.*/. & -- " + "x".repeat(1000) + "/' >jobs.txt");
        assertThat(farm.run("jobs.txt", "./job", "-j", "1", "--pack-logs").status())
                .isEqualTo(1);
        assertThat(farm.path(SNAPSHOT)).isNotEmptyFile();
    }

    private void assertSameAsWithoutSnapshot() {
        Farm.Result with = farm.bash(QUESTIONS);
        farm.bash("rm " + SNAPSHOT + "; mkdir " + SNAPSHOT);
        assertThat(with).isEqualTo(farm.bash(QUESTIONS));
        assertThat(with.out()).contains("\"jobs\":");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "touch mended; scheduler jobs.txt ./job --lines 4-5 --pack-logs",
                "printf x | dd of=" + SNAPSHOT + " bs=1 seek=300 conv=notrunc",
                "truncate -s 500 " + SNAPSHOT,
                "sed -i '/ ended.id=2/s/exit=0/exit=9/' " + JOURNAL,
                "truncate -s -400 " + JOURNAL,
                "echo damage >>" + JOURNAL
            })
    void theJournalIsTheTruthAfter(String change) {
        assertThat(farm.bash(change).status()).isZero();

        assertSameAsWithoutSnapshot();
    }

    @Test
    void aSnapshotThatHoldsIsUsedAndOneThatIsMissingIsMadeAgain() {
        farm.bash("touch -d 2001-01-01 " + SNAPSHOT);
        farm.run("status", "jobs.txt");
        assertThat(farm.bash("date -r " + SNAPSHOT + " +%Y").out()).isEqualTo("2001\n");

        farm.bash("rm " + SNAPSHOT);
        farm.run("status", "jobs.txt");

        assertThat(farm.path(SNAPSHOT)).isNotEmptyFile();
        assertSameAsWithoutSnapshot();
    }
}
