package taskfarm.workflow.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import taskfarm.client.Phase;
import taskfarm.client.PhaseDetector;
import taskfarm.journal.JsonFiles;
import taskfarm.journal.RunFolder;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.End;
import taskfarm.journal.SubmissionFiles.StartedJob;
import taskfarm.os.FarmError;
import taskfarm.os.UserError;

/** The files under {@code formats/} are what users have on disk. Never edit them: add a folder for a new format. */
class StoredFormatsTest {
    private static final String FORMATS =
            Path.of("src/test/resources/formats").toAbsolutePath().toString();

    @Test
    void readsASubmissionOfFormat1() {
        SubmissionFiles files = SubmissionFiles.latest(new RunFolder(FORMATS + "/submission-1/run-folder"));

        assertThat(files.submission().orElseThrow().batchJobs()).containsExactly("41", "42", "43");
        assertThat(files.started(1)).contains(new StartedJob("41", 0, 120, 0, StartedJob.RUNNING, false, 0, ""));
        assertThat(files.started(2)).contains(new StartedJob("42", 1, 120, 0, 1, true, 0, ""));
        assertThat(new PhaseDetector(files.folder(), Map.of()).ofSubmission(files))
                .isEqualTo(new PhaseDetector.Finding(Phase.ENDED, "", "", 1));
    }

    @Test
    void skipsUnknownFieldsAndRefusesANewerFormatOrDamage() {
        String known = "\"status\":75,\"reason\":\"\"";

        assertThat(JsonFiles.parse("{\"format\":1,\"later\":[1]," + known + "}", End.class, "f"))
                .isEqualTo(new End(75, ""));
        assertThatThrownBy(() -> JsonFiles.parse("{\"format\":2," + known + "}", End.class, "f"))
                .isInstanceOf(UserError.class)
                .hasMessageContaining("newer release");
        for (String damaged : List.of("{\"format\":1,\"reason\":\"\"}", "{\"format\":1,\"sta", "\0\0")) {
            assertThatThrownBy(() -> JsonFiles.parse(damaged, End.class, "f")).isInstanceOf(FarmError.class);
        }
    }
}
