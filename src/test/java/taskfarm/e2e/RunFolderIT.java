package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RunFolderIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rm -r jobs.txt.run",
                "cp -a jobs.txt.run copy; mv jobs.txt.run old; mv copy jobs.txt.run",
                "rm jobs.txt.run/*.claim",
                "sed -i s/a/a/ jobs.txt.run/*.log"
            })
    void aRunStopsWhenItsRecordsAreTakenAway(String mishap) {
        farm.write("jobs.txt", ". a\n");
        farm.script("job", "echo $$ >pid; exec sleep 600");
        Farm.Running run = farm.start("jobs.txt", "./job");
        farm.awaitFile("pid");
        assertThat(farm.bash(mishap).status()).isZero();
        Farm.Result result = run.finish();
        assertThat(result.status()).isEqualTo(70);
        assertThat(result.err()).contains("can't write the journal", "removed, moved or replaced");
        farm.awaitGone("pid");
    }

    @Test
    void aRemovalJustBeforeTheEndIsNoticedToo() {
        farm.write("jobs.txt", ". a\n");
        farm.script("job", "rm -r jobs.txt.run");
        Farm.Result result = farm.run("jobs.txt", "./job");
        assertThat(result.status()).isEqualTo(70);
        assertThat(result.err()).contains("removed, moved or replaced");
    }
}
