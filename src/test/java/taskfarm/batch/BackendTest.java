package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static taskfarm.batch.Requests.patiently;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.cluster.StandIns;
import taskfarm.os.Notices;
import taskfarm.os.UserError;

/** PBS, Torque and LSF against stand-ins; {@code local} for real. */
class BackendTest {
    @TempDir
    Path folder;

    private final List<String> notes = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(strings = {"pbs", "torque", "lsf", "local"})
    void aJobWaitsForAnotherAndGetsItsWordsAsTheyWere(String system) throws IOException {
        Backend backend = backend(system);
        String first = Requests.submit(backend, Requests.of(folder, 1, List.of(), List.of("sleep", "600")), "");
        patiently().until(() -> backend.state(first) instanceof BatchState.Running);
        BatchRequest request = Requests.of(
                folder,
                1,
                List.of(),
                List.of("sh", "-c", "printf '%s|' \"$PWD\" \"$GREETING\" \"$0\"; exit 75", AllocationProbe.AWKWARD));
        String second = Requests.submit(backend, request, first);
        assertThat(backend.state(second)).isInstanceOf(BatchState.Queued.class);

        assertThat(backend.cancel(first, Notices.asLines(Assertions::fail))).isTrue();

        assertThat(Requests.ended(backend, first).status()).isEmpty();
        assertThat(Requests.ended(backend, second).status().orElse(-1)).isEqualTo(system.equals("local") ? -1 : 75);
        assertThat(Requests.output(request))
                .isEqualTo(request.directory() + "|good day|" + AllocationProbe.AWKWARD + "|");
        assertThat(backend.cancel(second, Notices.asLines(Assertions::fail))).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pbs", "torque", "lsf"})
    void aJobReadsTheAllocationThatWasAskedFor(String system) throws IOException {
        Backend backend = backend(system);
        BatchRequest request = Requests.of(folder, 2, List.of(), AllocationProbe.command("describe"));

        Requests.ended(backend, Requests.submit(backend, request, "999"));

        assertThat(Requests.output(request)).contains("grants [n1:4, n2:4]", "minutes left 30");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pbs", "torque", "lsf"})
    void aServerThatIsDownHasEndedNoJob(String system) throws IOException {
        Backend backend = backend(system);
        assertThat(backend.state("999")).isEqualTo(BatchState.Ended.forgotten());

        Files.createFile(folder.resolve("down"));

        assertThat(backend.state("999")).isInstanceOf(BatchState.Unknown.class);
        assertThat(backend.cancel("999", Notices.asLines(notes::add))).isFalse();
        assertThat(notes).singleElement().asString().containsPattern("job 999: .*(cannot connect|is down)");
        assertThatThrownBy(() -> backend.nodes("")).hasMessageMatching("\\w+ failed: .*(cannot connect|is down).*");
    }

    @ParameterizedTest
    @ValueSource(strings = {"slurm", "pbs", "torque", "sge", "lsf"})
    void missingCommandsHaveEndedNoJob(String system) {
        assertThat(Backend.named(system, Map.of("PATH", folder.toString())).state("7"))
                .isInstanceOf(BatchState.Unknown.class);
        assertThatThrownBy(() ->
                        Backend.named(system, Map.of("PATH", folder.toString())).nodes(""))
                .hasMessageMatching("\\w+ failed: .*not found; .*");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pbs", "lsf"})
    void aRefusalCarriesTheSystemsWords(String system) throws IOException {
        Backend backend = backend(system);
        assertThatThrownBy(() -> backend.submit(request("nosuch", List.of()), folder + "/job.sh", ""))
                .isInstanceOf(UserError.class)
                .hasMessageMatching(".sub refused the job: .*(Unknown|No such) queue.*");
    }

    @Test
    void aFailedSetupLineEndsTheJobBeforeItsCommand() throws IOException {
        Backend backend = backend("pbs");
        BatchRequest request = request("", List.of("echo one # a comment", "false"));

        assertThat(Requests.ended(backend, Requests.submit(backend, request, ""))
                        .status())
                .hasValue(2);
        assertThat(Requests.output(request)).isEqualTo("one\nscheduler: --setup failed: false\n");
    }

    @Test
    void theShippedPbsScriptRunsTheLauncherWhereItWasSubmitted() throws IOException {
        Map<String, String> environment = StandIns.environment("pbs", folder);
        Path work = Files.createDirectory(folder.resolve("work"));
        Files.writeString(work.resolve("jobs.txt"), "echo \"$1 on $NCPUS\" >ran");
        environment.putAll(Map.of("SCHEDULER", "sh", "JOBFILE", "jobs.txt", "EXECUTABLE", "./sim"));

        String id = ExternalCommand.of(
                        "qsub",
                        Path.of("slurm/single-core.pbs").toAbsolutePath().toString())
                .environment(environment)
                .in(work.toString())
                .run()
                .stdout()
                .strip();

        assertThat(Requests.ended(Backend.named("pbs", environment), id).status())
                .hasValue(0);
        assertThat(work.resolve("ran")).hasContent("./sim on 32");
    }

    @Test
    void textThatCannotStayTextIsRefused() throws IOException {
        Backend backend = backend("pbs");
        assertThatThrownBy(() -> request("q\ntouch x", List.of()))
                .hasMessageStartingWith("--queue: holds a line break");
        assertThatThrownBy(() -> backend.script(request("q -I", List.of()))).hasMessageStartingWith("--queue q -I: ");
        assertThatThrownBy(() -> Backend.named("moab", Map.of())).hasMessageContaining("slurm, pbs, torque");
    }

    @Test
    void theUsersOwnShapeReplacesOurs() throws IOException {
        assertThat(script("slurm", "--mem-per-cpu=2G")).contains("--exclusive").doesNotContain("--mem=0");
        assertThat(script("slurm", "-n 7")).doesNotContain("--exclusive", "--mem=0");
        assertThat(script("pbs", "-l select=3:ncpus=2")).containsOnlyOnce("select=");
        assertThat(script("sge", "-pe orte 9")).containsOnlyOnce("-pe ");
        assertThat(script("lsf", "-n 9")).containsOnlyOnce("-n ");
        assertThatThrownBy(() -> script("pbs", "-m n")).hasMessageContaining("--batch-option '-l select=");
    }

    @Test
    void nothingIsDetectedWithoutCommandsAndLocalJobsOfOtherHostsAreUnknown() throws IOException {
        assertThat(Backend.detect(Map.of("PATH", folder.toString()))).isEmpty();
        assertThat(backend("local").state("1.1@another-host")).isInstanceOf(BatchState.Unknown.class);
        assertThat(backend("local").cancel("1.1@another-host", Notices.asLines(notes::add)))
                .isFalse();
        assertThat(notes).singleElement().asString().endsWith("it was started on another-host");
    }

    private String script(String system, String directive) throws IOException {
        return Backend.named(system, Map.of("PATH", folder.toString()))
                .script(Requests.of(folder, 2, List.of(directive), List.of("true")));
    }

    private BatchRequest request(String queue, List<String> setup) {
        return new BatchRequest(
                1,
                2,
                NodeNeeds.NONE,
                Duration.ZERO,
                queue,
                "",
                "",
                List.of(),
                setup,
                folder.toString(),
                folder + "/out",
                List.of("uname"),
                false);
    }

    private Backend backend(String system) throws IOException {
        if (system.equals("local")) {
            return Backend.named(system, Map.of("PATH", System.getenv("PATH")));
        }
        Map<String, String> environment = StandIns.environment(system, folder);
        // Settings that users have, and that would hide the job's id or the script's directives.
        environment.putAll(Map.of("BSUB_QUIET", "1", "PBS_DPREFIX", "#MINE"));
        Backend detected = Backend.detect(environment).orElseThrow();
        assertThat(detected.name()).isEqualTo(system);
        return detected;
    }
}
