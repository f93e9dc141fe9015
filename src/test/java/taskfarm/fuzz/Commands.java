package taskfarm.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import taskfarm.input.InputFile;
import taskfarm.input.JobFile;
import taskfarm.input.JobLine;
import taskfarm.job.Build;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.journal.EventCodec;
import taskfarm.journal.RecordScanner;
import taskfarm.journal.RecordWriter;
import taskfarm.os.Raw;
import taskfarm.os.Shell;
import taskfarm.workflow.convert.ArrayAsList;
import taskfarm.workflow.convert.ArrayScript;

/** Shell commands, and lists of them. They are only ever read, and never given to a shell. */
final class Commands {
    private static final int LONGEST_LINE = 64 << 10;
    private static final int MOST_TASKS = 20;
    private static final Predicate<String> ANY_FILE = file -> true;
    private static final Object PLAIN = Hidden.make("taskfarm.process.PlainCommands", List.of("PATH=/bin"), ANY_FILE);

    private Commands() {}

    static void list(byte[] input, Path scratch) throws IOException {
        List<JobLine> lines = Texts.jobsWithAnyLineEnd(input, scratch, true);
        for (JobLine line : lines == null ? List.<JobLine>of() : lines) {
            String command = line.arguments().get(0);
            assertThat(JobFile.isFilled(command)).as("there is a command").isTrue();
            assertThat(Raw.of(input).replaceAll("\\\\|\r|\n|\u00ef\u00bb\u00bf", ""))
                    .contains(command.replaceAll("\\\\|\u00ef\u00bb\u00bf", ""));
            Event listed = new Event.Listed(job(command, line.needs()));
            RecordWriter out = new RecordWriter();
            EventCodec.write(out, listed);
            assertThat(RecordScanner.first(out.take(), EventCodec::read)).contains(listed);
        }
    }

    /** What follows {@code many} is also repeated up to the longest line, where a pattern may run out of stack. */
    static void line(byte[] input, Path scratch) {
        String line = Raw.of(input).replaceAll("[\\x00-\\x08\r\n]", "");
        checkLine(line);
        if (line.matches("many .{1,8}")) {
            String piece = line.substring("many ".length());
            checkLine(piece.repeat(LONGEST_LINE / piece.length()));
        }
    }

    /** What {@code convert} prints must be a list that the farm takes, with a job for each task. */
    static void arrayScript(byte[] input, Path scratch) throws IOException {
        InputFile file = Texts.save(input, scratch);
        ArrayAsList array = Texts.orRefused(() -> new ArrayAsList(ArrayScript.read(file)));
        if (array == null) {
            return;
        }
        String list = firstTasks(array);
        int tasks = Integer.parseInt(list.split(" ", 4)[2].replace(",", ""));
        JobFile converted = new JobFile(Texts.save(Raw.bytes(list), scratch), true, Needs.NONE);
        int jobs = converted.read(line -> assertThat(line.needs().variables()).isNotEmpty(), warning -> {});
        assertThat(jobs).as(list).isEqualTo(Math.min(tasks, MOST_TASKS));
    }

    static CommandTemplate template(String logFolder) {
        return new CommandTemplate(
                "/w",
                "/w",
                List.of(Build.ofCommandLine("bash", "/bin/bash")),
                List.of(),
                CommandTemplate.Mode.COMMANDS,
                false,
                true,
                CommandTemplate.Stderr.INHERIT,
                logFolder,
                1,
                false,
                false,
                1);
    }

    private static Job job(String command, Needs needs) {
        return new Job(1, 1, ".", "", List.of(command), needs, ".", "", 0);
    }

    private static void checkLine(String line) {
        Invocation invocation = new Invocation(template("/w/logs"), job(line, Needs.NONE), Build.DEFAULT, 1);
        assertThat(invocation.argv()).contains(line);
        if (invocation.hasPipe()) {
            assertThat(invocation.argvReportingTo("/w/told")).anyMatch(word -> word.contains(line));
        }
        List<String> words = plainWords(line);
        if (words != null) {
            assertThat(line.replaceAll("'[^']*+'|\"[^\"$`\\\\]*+\"", ""))
                    .as("what bash would see unquoted")
                    .doesNotContainPattern("[$`\\\\*?\\[{~#!;&|<>()'\"]");
            assertThat(String.join("", words).replaceAll("['\" \t]", "")).isEqualTo(line.replaceAll("['\" \t]", ""));
            // A quote is written with a backslash, which only bash reads.
            if (words.stream().noneMatch(word -> word.contains("'"))) {
                assertThat(plainWords(Shell.join(words))).isEqualTo(words);
            }
        }
    }

    /** Null where the line is left to bash. */
    private static List<String> plainWords(String line) {
        Object direct = Hidden.call(PLAIN, "find", line);
        return direct == null
                ? null
                : ((List<?>) Hidden.call(direct, "argv"))
                        .stream().map(String.class::cast).toList();
    }

    /** An array may have millions. */
    private static String firstTasks(ArrayAsList array) throws IOException {
        class Enough extends RuntimeException {
            private static final long serialVersionUID = 1;
        }
        StringWriter list = new StringWriter() {
            private int tasks;

            @Override
            public void write(String text) {
                super.write(text);
                if (text.startsWith(" -- ") && ++tasks == MOST_TASKS) {
                    throw new Enough();
                }
            }
        };
        try {
            array.writeTo(list);
        } catch (Enough enough) {
            // The others differ only in their index.
        }
        return list.toString();
    }
}
