package taskfarm.job;

import java.util.List;
import java.util.function.UnaryOperator;
import taskfarm.os.PathNames;

/** Fills in {@code {}}, {@code {.}}, {@code {/}}, {@code {seed}} and {@code {cores}}, and for an MPI job {@code {ranks}}; other braces are plain text. */
public record Placeholders(String file, int seed, int cores, int ranks) {
    public static final String SEED = "{seed}";
    public static final String CORES = "{cores}";
    private static final String RANKS = "{ranks}";

    /** Those that every job has. */
    public static final List<String> ALL = List.of("{}", "{.}", "{/}", SEED, CORES);

    private static final List<String> OF_MPI_JOB = List.of("{}", "{.}", "{/}", SEED, CORES, RANKS);

    /** Whether any of the words says where FILE stands. */
    static boolean placeFile(List<String> words) {
        for (int i = 0; i < words.size(); i++) {
            String word = words.get(i);
            if (word.indexOf('{') >= 0 && (word.contains("{}") || word.contains("{.}") || word.contains("{/}"))) {
                return true;
            }
        }
        return false;
    }

    /** A command has no other placeholder, and {@code ${ranks}} stays the shell's. */
    static String fillCommand(String command, int ranks) {
        return ranks == 0 ? command : command.replaceAll("(?<!\\$)\\{ranks}", Integer.toString(ranks));
    }

    /** One pass, so that braces in FILE stay text. The text between placeholders goes through {@code protect}. */
    String fill(String word, UnaryOperator<String> protect) {
        StringBuilder filled = new StringBuilder();
        int copied = 0;
        for (int brace = word.indexOf('{'); brace >= 0; brace = word.indexOf('{', brace + 1)) {
            for (String placeholder : ranks == 0 ? ALL : OF_MPI_JOB) {
                if (word.startsWith(placeholder, brace)) {
                    filled.append(brace == copied ? "" : protect.apply(word.substring(copied, brace)));
                    filled.append(value(placeholder));
                    copied = brace + placeholder.length();
                }
            }
        }
        return copied > 0 && copied == word.length()
                ? filled.toString()
                : filled.append(protect.apply(word.substring(copied))).toString();
    }

    private String value(String placeholder) {
        return switch (placeholder) {
            case "{.}" -> withoutExtension();
            case "{/}" -> PathNames.lastPart(file);
            case SEED -> Integer.toString(seed);
            case CORES -> Integer.toString(cores);
            case RANKS -> Integer.toString(ranks);
            default -> file;
        };
    }

    private String withoutExtension() {
        int dot = file.lastIndexOf('.');
        return dot > file.lastIndexOf('/') + 1 ? file.substring(0, dot) : file;
    }
}
