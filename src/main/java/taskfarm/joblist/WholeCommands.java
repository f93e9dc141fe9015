package taskfarm.joblist;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import taskfarm.batch.ExternalCommand;
import taskfarm.job.Job;

/**
 * Asks bash which lines of a {@code --commands} list are no whole command, such as one that ends in {@code &&}. One bash
 * judges them all. It parses a line to its end before it runs any of it, so a {@code return} in front keeps it from running.
 */
final class WholeCommands {
    private static final String JUDGE = """
        judge() { eval "return 0; $1"; }
        while IFS= read -r line; do echo "=${line%% *}"; judge "${line#* }" 2>&1; done; echo =end
        """;

    private static final Set<String> RESERVED = Set.of(
            "if",
            "then",
            "else",
            "elif",
            "fi",
            "case",
            "esac",
            "for",
            "select",
            "while",
            "until",
            "do",
            "done",
            "in",
            "function",
            "time",
            "coproc");

    private final Map<String, List<Integer>> linesByShape = new HashMap<>();
    private final List<String> questions = new ArrayList<>();
    private final List<List<Integer>> asked = new ArrayList<>();

    /** Lines that differ only in their plain words are judged once, so a million take little longer than one. */
    void add(Job job) {
        String command = job.arguments().get(0);
        linesByShape
                .computeIfAbsent(shapeOf(command), shape -> {
                    questions.add(questions.size() + " " + command + "\n");
                    asked.add(new ArrayList<>());
                    return asked.get(asked.size() - 1);
                })
                .add(job.line());
    }

    /** What bash says of each line that is no whole command, by line number. */
    Map<Integer, String> faults() {
        Map<Integer, String> faults = new TreeMap<>();
        for (int from = 0; from < questions.size(); ) {
            int current = from;
            boolean ended = false;
            for (String answer : ExternalCommand.of("/bin/bash", "--norc", "-O", "extglob", "-c", JUDGE)
                    .environment(Map.of("LC_ALL", "C"))
                    .input(String.join("", questions.subList(from, questions.size())))
                    .limit(Duration.ofHours(1))
                    .run()
                    .stdout()
                    .split("\n", 0)) {
                if (answer.matches("=\\d+")) {
                    current = Integer.parseInt(answer.substring(1));
                } else if (answer.equals("=end")) {
                    ended = true;
                } else if (!answer.isEmpty()) {
                    String said = answer.replaceFirst("^.*?: line \\d+: (warning: )?", "");
                    asked.get(current).forEach(line -> faults.putIfAbsent(line, said));
                }
            }
            // Some syntax errors end bash itself.
            from = ended ? questions.size() : current + 1;
        }
        return faults;
    }

    private static String shapeOf(String command) {
        StringBuilder shape = new StringBuilder();
        for (int at = 0; at < command.length(); ) {
            int end = at;
            while (end < command.length()
                    && (Character.isLetterOrDigit(command.charAt(end)) || "_./".indexOf(command.charAt(end)) >= 0)) {
                end++;
            }
            String word = command.substring(at, Math.max(at + 1, end));
            shape.append(end == at || RESERVED.contains(word) ? word : "x");
            at += word.length();
        }
        return shape.toString();
    }
}
