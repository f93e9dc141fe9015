package taskfarm.workflow.remote;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import taskfarm.os.UserError;

/** The patterns of {@code --exclude}, read as rsync reads its own. Java's own globs can't take raw names. */
final class Excludes {
    private static final Pattern PART = Pattern.compile("\\*\\*+|\\[[!^]?[^]]+]|\\\\?.", Pattern.DOTALL);

    private final List<Pattern> patterns = new ArrayList<>();

    Excludes(List<String> globs) {
        for (String glob : globs) {
            boolean anchored = glob.startsWith("/") || glob.startsWith("./");
            StringBuilder regex = new StringBuilder(anchored ? "" : "(.*/)?");
            PART.matcher(glob.replaceAll("^\\.?/+|^\\*\\*/|/+$", ""))
                    .results()
                    .forEach(part -> regex.append(regex(part.group())));
            try {
                patterns.add(Pattern.compile(regex + (glob.endsWith("/") ? "/" : "/?"), Pattern.DOTALL));
            } catch (PatternSyntaxException e) {
                throw new UserError("--exclude " + glob + ": not a pattern; write a range in order, as in [0-9]");
            }
        }
    }

    boolean match(String name, boolean directory) {
        String spelled = directory ? name + "/" : name;
        return patterns.stream().anyMatch(pattern -> pattern.matcher(spelled).matches());
    }

    private static String regex(String part) {
        if (part.startsWith("[") && part.length() > 1) {
            return "[" + part.substring(1).replaceAll("[\\\\\\[&]", "\\\\$0").replaceFirst("^!", "^");
        }
        if (part.startsWith("**")) {
            return ".+";
        }
        return switch (part) {
            case "*" -> "(?!$(?<=/))[^/]*";
            case "?" -> "[^/]";
            default -> Pattern.quote(part.substring(part.length() - 1));
        };
    }
}
