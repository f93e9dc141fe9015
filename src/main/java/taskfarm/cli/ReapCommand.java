package taskfarm.cli;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import taskfarm.journal.RunPaths;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.os.UserError;
import taskfarm.workflow.remote.SownRun;
import taskfarm.workflow.remote.Surveyor;

@Command(
        mixinStandardHelpOptions = true,
        description = "Show how sown runs stand, and fetch their finished jobs' files.")
final class ReapCommand implements Callable<Integer> {
    @Parameters(arity = "0..1", paramLabel = "NAME", description = "The run (default: all that were sown from here).")
    @Nullable
    String name;

    /** Set at the far end, where the one word is the job file. */
    @Option(names = SownRun.SURVEY_OPTION, hidden = true)
    @Nullable
    String question;

    @Option(names = "--run-dir", hidden = true)
    @Nullable
    String runDir;

    @Override
    public Integer call() throws IOException {
        if (question != null && name != null) {
            RunPaths paths = RunPaths.of(ThisProcess.directory(), name, runDir);
            String answer =
                    Surveyor.answer(question, Raw.of(System.in.readAllBytes()), paths, ThisProcess.environment());
            return Answer.print(out -> out.write(Raw.bytes(answer)));
        }
        if (runDir != null || question != null) {
            throw new UserError("reap takes no options, as sow has stored them; type `scheduler reap [NAME]`");
        }
        int status = ExitStatus.OK;
        String gap = "";
        for (SownRun run : SownRun.find(ThisProcess.directory(), name, ThisProcess.environment(), Console.TERMINAL)) {
            Console.out(gap + run.title() + "\n");
            gap = "\n";
            status = reap(run) ? status : ExitStatus.FARM_FAILED;
        }
        return status;
    }

    /** One cluster that is down must not keep the others' results away. */
    private static boolean reap(SownRun run) {
        try {
            List<String> fetched = run.reap();
            Console.out(String.join("\n", run.lines()) + "\n\n" + String.join("\n", fetched) + "\n");
            return true;
        } catch (UserError | FarmError e) {
            run.lines().forEach(line -> Console.out(line + "\n"));
            Console.say(String.valueOf(e.getMessage()));
            return false;
        }
    }
}
