package taskfarm.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import taskfarm.os.UserError;

/** Takes the next word as a repeatable option's value, even one such as {@code --mem=4G} that looks like an option. */
final class AnyWord implements IParameterConsumer {
    @Override
    public void consumeParameters(Stack<String> words, ArgSpec option, CommandSpec command) {
        if (words.isEmpty()) {
            throw new UserError(((OptionSpec) option).longestName() + ": its value is missing; write "
                    + option.paramLabel() + " after it");
        }
        List<String> values = new ArrayList<>(option.<List<String>>getValue());
        values.add(words.pop());
        option.setValue(values);
    }
}
