package taskfarm.workflow.pool;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import taskfarm.input.InputFile;
import taskfarm.input.JobFile;
import taskfarm.input.JobLine;
import taskfarm.input.JobSyntax;
import taskfarm.input.Lines;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** The lines that a user wants to add, not yet checked. */
public record NewLines(String source, List<String> texts) {

    /** Each word is a line, or several; without any, they are read from stdin. */
    public static NewLines of(List<String> words) throws IOException {
        List<String> texts = new ArrayList<>();
        if (words.isEmpty()) {
            int[] jobs = {0};
            try {
                new InputFile("/", "-").read((text, number) -> {
                    JobFile.requireWithinLimit(JobFile.isFilled(text) ? ++jobs[0] : 0);
                    texts.add(text);
                });
            } catch (UserError mistake) {
                throw new UserError(mistake.getMessage() + ". Nothing was added");
            }
            return new NewLines("stdin", texts);
        }
        new Lines("LINE", (text, number) -> texts.add(text))
                .read(new ByteArrayInputStream(Raw.bytes(String.join("\n", words))));
        return new NewLines("LINE", texts);
    }

    /** Their jobs, numbered from 1 as the lines are. */
    List<JobLine> check(JobSyntax syntax, Consumer<String> warnings) {
        List<JobLine> jobs = new ArrayList<>();
        for (int number = 1; number <= texts.size(); number++) {
            try {
                JobLine line = syntax.parse(texts.get(number - 1), number);
                if (line != null) {
                    jobs.add(line);
                }
            } catch (UserError mistake) {
                throw new UserError(source + ":" + number + ": " + mistake.getMessage() + ". Nothing was added");
            }
        }
        syntax.finish(source, warnings);
        if (jobs.isEmpty()) {
            throw new UserError("there is no job to add; give each line as one quoted word, or on stdin");
        }

        return jobs;
    }
}
