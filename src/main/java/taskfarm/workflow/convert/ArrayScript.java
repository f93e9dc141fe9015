package taskfarm.workflow.convert;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.input.InputFile;
import taskfarm.input.JobFile;
import taskfarm.os.UserError;

/**
 * A batch script, split into its directives and its body.
 *
 * @param name as typed
 * @param interpreter the words of its {@code #!} line
 */
public record ArrayScript(
        String name,
        boolean isSlurm,
        List<String> interpreter,
        List<Directive> directives,
        String body,
        boolean hasLateDirectives) {
    private static final Pattern WORD = Pattern.compile("(?:[^\\s\"']++|\"[^\"]*+\"|'[^']*+')++");
    private static final int LONGEST = 4 << 20;

    /** @param option with its dashes; the value is empty for a flag */
    record Directive(int line, String option, String value) {
        String shown() {
            return value.isEmpty() ? option : option + (option.startsWith("--") ? "=" : " ") + value;
        }
    }

    public static ArrayScript read(InputFile file) {
        if (file.name().equals("-")) {
            throw new UserError("-: the list will run the script by its name; save it, and name that file");
        }
        List<String> interpreter = new ArrayList<>();
        Map<String, List<Directive>> bySystem = Map.of("#SBATCH", new ArrayList<>(), "#PBS", new ArrayList<>());
        StringBuilder body = new StringBuilder();
        Set<String> late = new HashSet<>();
        file.read((text, number) -> {
            String line = text.strip();
            String prefix = line.split("\\s", 2)[0];
            if (number == 1 && line.startsWith("#!")) {
                interpreter.addAll(List.of(line.substring(2).strip().split("\\s+", 0)));
            } else if (bySystem.containsKey(prefix) && body.isEmpty()) {
                // Batch systems read no directive after the first command.
                bySystem.get(prefix).addAll(directives(line.substring(prefix.length()), number));
            } else if (bySystem.containsKey(prefix)) {
                late.add(prefix);
            } else if (JobFile.isFilled(line) && body.append(line).append('\n').length() > LONGEST) {
                throw new UserError("this is too long for a batch script; check the name");
            }
        });
        List<Directive> slurm = Objects.requireNonNull(bySystem.get("#SBATCH"));
        List<Directive> pbs = Objects.requireNonNull(bySystem.get("#PBS"));
        boolean isSlurm =
                slurm.stream().anyMatch(directive -> directive.option().matches("-a|--array")) || pbs.isEmpty();
        return new ArrayScript(
                file.name(),
                isSlurm,
                interpreter.isEmpty() ? List.of("bash") : interpreter,
                isSlurm ? slurm : pbs,
                body.toString(),
                late.contains(isSlurm ? "#SBATCH" : "#PBS"));
    }

    private static List<Directive> directives(String text, int line) {
        List<Directive> found = new ArrayList<>();
        for (Matcher words = WORD.matcher(text); words.find() && !words.group().startsWith("#"); ) {
            String word = words.group().replaceAll("\"([^\"]*)\"|'([^']*)'", "$1$2");
            Directive last = found.isEmpty() ? null : found.get(found.size() - 1);
            if (word.startsWith("--")) {
                String[] parts = word.split("=", 2);
                found.add(new Directive(line, parts[0], parts.length == 2 ? parts[1] : ""));
            } else if (word.startsWith("-") && word.length() > 1) {
                found.add(new Directive(line, word.substring(0, 2), word.substring(2)));
            } else if (last != null && last.value().isEmpty()) {
                found.set(found.size() - 1, new Directive(line, last.option(), word));
            }
        }
        return found;
    }
}
