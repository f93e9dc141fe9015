package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tables of {@code map} that have more in them than parameters. */
class MapTableIT {
    @RegisterExtension
    final Farm farm = new Farm();

    private Farm.Result map(String table, String argument) {
        farm.write("t.csv", table);
        farm.script("sim", "echo $1 >>../../ran; echo $1 $SCHEDULER_CORES");
        return farm.run("map", "m", "./sim", "--table", "t.csv", "--format", "csv", "-j", "2", "--", argument);
    }

    @Test
    void successesStandWhenColumnsThatNoJobUsesAreAdded() {
        map("T\n1\n", "{T}");

        assertThat(map("notes,T,state\nfine,1,liquid\nnew,2,gas\n", "{T}").out())
                .isEqualTo("notes,T,table_state,state,value\nfine,1,liquid,succeeded,1 1\nnew,2,gas,succeeded,2 1\n");
        map("notes,T,state\nedited,1,liquid\nnew,2,gas\n", "{T}");
        assertThat(farm.read("ran")).isEqualTo("1\n2\n");
    }

    @Test
    void rowsThatOnlyANewColumnTellsApartAreNewJobs() {
        map("T\n1\n", "{T}");
        map("T,replica\n1,a\n1,b\n", "{T}");

        assertThat(farm.read("ran")).isEqualTo("1\n1\n1\n");
    }

    @Test
    void aColumnCanGiveItsRowsSettings() {
        Farm.Result result = map("A title\nT @cores @name\n1 2 x\n2 1 y\n", "{T}");

        assertThat(result.out()).contains("succeeded,1 2\n", "succeeded,2 1\n");
        assertThat(result.err()).doesNotContain("warning");
    }

    @Test
    void aRelativePathGetsAWarningWithTheRemedy() {
        farm.write("data/a.txt", "");

        assertThat(map("file\ndata/a.txt\n", "--in={file}").err()).contains("`data/a.txt` is a relative path", "$PWD");
    }
}
