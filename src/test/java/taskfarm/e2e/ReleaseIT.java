package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.journal.RecordWriter;
import taskfarm.os.ProcFiles;
import taskfarm.os.ProcessIdentity;
import taskfarm.os.Raw;
import taskfarm.os.Shell;

/** What release 0.1.0 stored, and what scripts that were written for it do, against this build. */
class ReleaseIT {
    private static final Path FORMATS = Path.of("src/test/resources/formats").toAbsolutePath();

    @RegisterExtension
    final Farm farm = new Farm();

    private void copyRunFolder(String format) {
        String from = Shell.quote(FORMATS.resolve(format).toString());
        assertThat(farm.bash("mkdir -p jobs.txt.run && cp " + from + "/run-folder/* jobs.txt.run")
                        .status())
                .isZero();
    }

    @Test
    void itsRunFolderAnswersEveryCommand() throws IOException {
        copyRunFolder("journal-1");
        Files.copy(FORMATS.resolve("journal-1/jobs.txt"), farm.path("jobs.txt"));

        JsonNode status = farm.json("status", "jobs.txt", "--json");
        new ObjectMapper()
                .readTree(FORMATS.resolve("journal-1/status.json").toFile())
                .properties()
                .forEach(field -> assertThat(status.get(field.getKey()))
                        .as(field.getKey())
                        .isEqualTo(field.getValue()));
        assertThat(farm.run("results", "jobs.txt", "--format", "tsv").out())
                .isEqualTo(Files.readString(FORMATS.resolve("journal-1/results.tsv")));
        assertThat(farm.run("report", "jobs.txt").out()).isEqualTo("jobs.txt.html\n");
        assertThat(farm.run("cancel", "jobs.txt").out()).isEqualTo("nothing to cancel: no run is live\n");
    }

    @Test
    void itsSubmissionIsOverAndTheFolderCanBeSubmittedAgain() {
        copyRunFolder("submission-1");
        farm.write("jobs.txt", "true\n");

        assertThat(farm.json("status", "jobs.txt", "--json").get("exit_status").asInt())
                .isEqualTo(1);
        assertThat(farm.run("submit", "jobs.txt", "--commands", "--backend", "local", "--wait")
                        .status())
                .isZero();
        assertThat(farm.exists("jobs.txt.run/submission-0002.json")).isTrue();
    }

    @Test
    void itsWayToCancelStopsAMasterOfThisBuild() {
        farm.write("jobs.txt", "echo >started; sleep 600\n");
        Farm.Running run = farm.start("jobs.txt", "--commands");
        farm.awaitFile("started");

        farm.write("jobs.txt.run/master-0001.cancel", "");

        assertThat(run.finish().status()).isEqualTo(143);
    }

    @Test
    void itsMasterIsCancelledInTheOnlyWayThatItKnows() throws IOException {
        Farm.Running master = farm.startCommand(
                List.of("bash", "-c", "until [[ -e jobs.txt.run/master-0001.cancel ]]; do sleep 0.1; done"));
        long pid = master.process().pid();
        RecordWriter claim = new RecordWriter();
        claim.begin("claim")
                .put("host", "here")
                .put("pid", pid)
                .put("space", ProcessIdentity.current().pidSpace())
                .put("started", ProcFiles.statFields(pid).get(19))
                .put("renewed", Instant.now())
                .putKnown("released", 0)
                .end();
        farm.write("jobs.txt.run/master-0001.claim", Raw.of(claim.take()));

        assertThat(farm.run("cancel", "jobs.txt").out())
                .isEqualTo("cancelled the run of process " + pid + " on here\n");
    }
}
