package taskfarm.cli;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.UsageMessageSpec;

/** Lists the options in {@code --help} by purpose, for the commands that take all those of a run. */
final class OptionGroups {
    private static final List<Group> GROUPS = List.of(
            new Group("The most used", "-j --resume --keep-going --commands --timeout --retries"),
            new Group("Parameters and values", "--over --table --template --here --extract --format"),
            new Group("Copying to a cluster", "--remote --exclude"),
            new Group(
                    "The batch job",
                    "--backend --nodes --queue --account --job-name --batch-option --setup --chain --allocations --wait --dry-run"),
            new Group("Only some jobs (implies --resume)", "--lines --name --state --failed --matching --redo"),
            new Group("After a failure", "-noexit --max-failures --strict"),
            new Group(
                    "Input and output",
                    "-nostdout --pack-logs --stderr --stdin --shell --quiet --seed --scratch --run-dir"),
            new Group(
                    "What each job needs",
                    "--cores --ranks --mem --gpus --time --expect --checkpoint --host --cpu --arch --mhz"),
            new Group(
                    "Hosts and time",
                    "-np --walltime --grace --hostfile --host-timeout --host-setup --limit --stay --release-idle --pin --builds --same-build"));

    private record Group(String heading, String options) {}

    private OptionGroups() {}

    static void useIn(CommandLine command) {
        if (command.getCommandSpec().findOption("--keep-going") != null) {
            command.getHelpSectionMap().put(UsageMessageSpec.SECTION_KEY_OPTION_LIST, OptionGroups::render);
        }
    }

    private static String render(CommandLine.Help help) {
        List<OptionSpec> rest = new ArrayList<>(help.commandSpec().options());
        StringBuilder text = new StringBuilder();
        for (Group group : GROUPS) {
            List<OptionSpec> options = Arrays.stream(group.options().split(" ", -1))
                    .map(help.commandSpec().optionsMap()::get)
                    .filter(Objects::nonNull)
                    .toList();
            rest.removeAll(options);
            text.append(
                    options.isEmpty() ? "" : "\n" + group.heading() + ":\n" + help.optionListExcludingGroups(options));
        }
        return text + "\nOthers:\n" + help.optionListExcludingGroups(rest) + "\n";
    }
}
