package taskfarm.workflow.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import taskfarm.job.FarmError;
import taskfarm.job.UserError;
import taskfarm.journal.RunFolder;
import taskfarm.workflow.submit.SubmissionFiles.End;
import taskfarm.workflow.submit.SubmissionFiles.Link;

/** The files under {@code formats/} are what users have on disk. Never edit them: add a folder for a new format. */
class StoredFormatsTest {
    private static final String FORMATS =
            Path.of("src/test/resources/formats").toAbsolutePath().toString();

    @Test
    void readsASubmissionOfFormat1() {
        SubmissionFiles files = SubmissionFiles.latest(new RunFolder(FORMATS + "/submission-1/run-folder"));

        assertThat(files.submission().orElseThrow().batchJobs()).containsExactly("41", "42", "43");
        assertThat(files.link(1)).contains(new Link("41", 0, 120, 0, Link.RUNNING, false));
        assertThat(files.link(2)).contains(new Link("42", 1, 120, 0, 1, true));
        assertThat(new SubmissionWatch(files, Map.of()).look()).isEqualTo(new Standing.Over(1, ""));
    }

    @Test
    void skipsUnknownFieldsAndRefusesANewerFormatOrDamage() {
        String known = "\"status\":75,\"reason\":\"\"";

        assertThat(Stored.parse("{\"format\":1,\"later\":[1]," + known + "}", End.class, "f"))
                .isEqualTo(new End(75, ""));
        assertThatThrownBy(() -> Stored.parse("{\"format\":2," + known + "}", End.class, "f"))
                .isInstanceOf(UserError.class)
                .hasMessageContaining("newer release");
        for (String damaged : List.of("{\"format\":1,\"reason\":\"\"}", "{\"format\":1,\"sta", "\0\0")) {
            assertThatThrownBy(() -> Stored.parse(damaged, End.class, "f")).isInstanceOf(FarmError.class);
        }
    }
}
