import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;

/**
 * Writes the man page and the bash completion. The page is picocli's usage help for each command, because picocli's
 * ManPageGenerator writes AsciiDoc, and turning that into roff would make every user's first build fetch Asciidoctor.
 */
final class Manuals {
    /** What an 80-column terminal leaves beside man's margins. */
    private static final int WIDTH = 72;

    private Manuals() {}

    /** Takes the version, the man page's path and the completion's path. */
    public static void main(String[] args) throws IOException {
        CommandLine scheduler = new CommandLine(new taskfarm.cli.Manual()).setUsageHelpWidth(WIDTH);
        Files.writeString(Path.of(args[1]), manPage(scheduler, args[0]));
        Files.writeString(Path.of(args[2]), AutoComplete.bash("scheduler", scheduler));
    }

    private static String manPage(CommandLine scheduler, String version) {
        StringBuilder page = new StringBuilder(".TH SCHEDULER 1 \"\" \"Scheduler " + version + "\"\n");
        page.append(".SH NAME\nscheduler \\- run many small jobs in one allocation\n");
        page.append(section("DESCRIPTION", scheduler));
        for (CommandLine command :
                new LinkedHashSet<>(scheduler.getSubcommands().values())) {
            if (!command.getCommandSpec().usageMessage().hidden()) {
                page.append(section("scheduler " + command.getCommandName(), command));
            }
        }
        return page.append(".SH SEE ALSO\nThe pages in the distribution's docs folder.\n")
                .toString();
    }

    private static String section(String title, CommandLine command) {
        String text = command.getUsageMessage(Ansi.OFF)
                .replace("\\", "\\e")
                .replace("-", "\\-")
                .replaceAll("(?m)^(?=[.'])", "\\\\&");
        return ".SH \"" + title + "\"\n.nf\n" + text + ".fi\n";
    }
}
