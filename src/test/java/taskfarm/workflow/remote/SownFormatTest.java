package taskfarm.workflow.remote;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.batch.ExternalCommand;
import taskfarm.journal.JsonFiles;
import taskfarm.os.Notices;
import taskfarm.os.Raw;

/** The files under {@code formats/} are what users have on disk. Never edit them: add a folder for a new format. */
class SownFormatTest {
    private static final String FORMATS =
            Path.of("src/test/resources/formats").toAbsolutePath().toString();
    private static final FileStamp OUT = new FileStamp(7, 1798203120000000000L);

    @Test
    void readsASownTreeOfFormat1(@TempDir Path scratch) {
        String tree = scratch + "/tree";
        ExternalCommand.of("cp", "-R", FORMATS + "/sown-1", tree).run();

        SownRunRecord sown = SownRunRecord.read(tree, "sweep").orElseThrow();
        SyncLedger ledger = SyncLedger.use(tree, sown.remote(), stored -> stored);

        assertThat(SownRun.find(tree, null, Map.of(), Notices.IGNORED))
                .extracting(SownRun::title)
                .containsExactly("sweep on me@cluster:runs/sweep");
        assertThat(sown.setup()).isEqualTo(List.of("module load java"));
        assertThat(ledger.sown()).isEqualTo(Map.of(Raw.fromText("a/\u00e9"), new FileStamp(4, 1798203060123456789L)));
        assertThat(ledger.fetched()).isEqualTo(Map.of("a/out", OUT));
        assertThat(JsonFiles.read(tree + "/survey.json", Survey.class)
                        .orElseThrow()
                        .files())
                .isEqualTo(Map.of("a/out", OUT));
    }
}
