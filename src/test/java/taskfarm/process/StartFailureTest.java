package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.Raw;

class StartFailureTest extends SupervisedTest {
    @Test
    void aProgramThatIsMissingOrNoProgram() throws Exception {
        assertCannotStart(folder + "/none", 127, "does not exist");
        assertCannotStart(folder.toString(), 126, "is a directory");
        assertCannotStart(Files.writeString(folder.resolve("plain"), "true\n").toString(), 126, "chmod +x");
        assertCannotStart(program(""), 126, "is empty");
        assertCannotStart(program("MZ\0\0\0"), 126, "neither a Linux program nor a script");
    }

    @Test
    void aScriptWithABadFirstLine() throws Exception {
        assertCannotStart(program("#!/bin/sh\r\ntrue\r\n"), 127, "CRLF");
        assertCannotStart(program("#!/usr/bin/env bash\r\ntrue\r\n"), 127, "CRLF");
        assertCannotStart(program("\u00ef\u00bb\u00bf#!/bin/bash\ntrue\n"), 126, "byte order mark");
        assertCannotStart(program("#! /no/python -u\n"), 127, "needs the interpreter /no/python,");
        assertCannotStart(program("#!" + folder + "\n"), 126, "the interpreter " + folder + " is a directory");
    }

    @Test
    void aBinaryForAnotherSystem() throws Exception {
        String binary = Raw.of(Files.readAllBytes(Path.of("/bin/true")));
        assertCannotStart(program(binary.replace("/ld-linux", "/no-linux")), 127, "needs the loader");
        assertCannotStart(program(binary.substring(0, 18) + "\u00ee" + binary.substring(19)), 126, "is built for");
        assertCannotStart(program(binary.substring(0, 30)), 126, "cut short");
        assertThat(StartDiagnosis.of("/bin/true")).isEmpty();
    }

    @Test
    void aScriptWithoutAFirstLineRunsUnderSh() throws Exception {
        String script = program("echo \"$@\"\n");
        assertThat(StartDiagnosis.of(script)).isEmpty();
        assertThat(run(JobBuilder.program(folder, script, "a b")).cause()).isEqualTo(Cause.SUCCESS);
        assertThat(read("job.slog")).isEqualTo("a b job\n");
    }

    @Test
    void aLogThatCannotBeWritten() throws Exception {
        Files.createDirectory(folder.resolve("job.slog"));
        Outcome outcome = run(bash("touch ran"));
        assertThat(outcome).extracting(Outcome::cause, Outcome::exit).containsExactly(Cause.CANNOT_START, 126);
        assertThat(outcome.reason()).startsWith("cannot write the log: ").endsWith("-nostdout");
        assertThat(folder.resolve("ran")).doesNotExist();
    }

    @Test
    void aMissingStdinLeavesTheLogAlone() throws Exception {
        Files.writeString(folder.resolve("job.slog"), "earlier");
        JobBuilder job = bash("cat");
        job.fileIsStdin = true;
        assertThat(run(job).reason()).startsWith("cannot read the file for stdin: ");
        assertThat(read("job.slog")).isEqualTo("earlier");
    }

    @Test
    void anArgumentIsNeverCutAtANul() throws Exception {
        assertThat(run(bash("true\0; false")).reason()).startsWith("an argument holds a NUL byte");
    }

    @Test
    void aProgramThatIsStillBeingWrittenIsTriedAgain() throws Exception {
        String script = program("#!/bin/sh\n");
        Future<Outcome> running;
        try (OutputStream writing = Files.newOutputStream(Path.of(script), StandardOpenOption.APPEND)) {
            running = worker(ENDLESS_GRACE).start(JobBuilder.program(folder, script));
            writing.write(Raw.bytes("exit 7\n"));
            JobBuilder.until(() -> Files.exists(folder.resolve("job.slog")));
        }
        assertThat(running.get().exit()).isEqualTo(7);
    }

    private String program(String contents) throws Exception {
        return JobBuilder.executable(Files.createTempFile(folder, "program", ""), contents);
    }

    private void assertCannotStart(String program, int exit, String words) throws Exception {
        Outcome outcome = run(JobBuilder.program(folder, program));
        assertThat(outcome).extracting(Outcome::cause, Outcome::exit).containsExactly(Cause.CANNOT_START, exit);
        assertThat(outcome.reason()).contains(words).doesNotContain("\n", "\r");
        assertThat(StartDiagnosis.of(program)).hasValue(outcome.reason());
    }
}
