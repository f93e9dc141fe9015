package taskfarm.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedWriter;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import taskfarm.input.InputFile;
import taskfarm.os.ThisProcess;
import taskfarm.workflow.convert.ArrayAsList;
import taskfarm.workflow.convert.ArrayScript;

@Command(
        mixinStandardHelpOptions = true,
        description = "Print a SLURM or PBS job array's script as a list for --commands.")
final class ConvertCommand implements Callable<Integer> {
    @Parameters(
            index = "0",
            paramLabel = "SCRIPT",
            description = "The batch script, with its #SBATCH --array or #PBS -J line.")
    String script = "";

    @Override
    public Integer call() {
        ArrayAsList list = new ArrayAsList(ArrayScript.read(new InputFile(ThisProcess.directory(), script)));
        return Answer.print(out -> {
            Writer lines = new BufferedWriter(new OutputStreamWriter(out, ISO_8859_1));
            list.writeTo(lines);
            lines.flush();
        });
    }
}
