package taskfarm.os;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** A user's regular expression. A mistake in it, and one that backtracks without end, are {@link UserError}s. One thread uses it. */
public final class Regex {
    private static final long MOST_STEPS = 1_000_000_000L;

    private final String option;
    private final Pattern pattern;
    private final Matcher matcher;
    private final long mostSteps;

    public Regex(String option, String raw) {
        this(option, raw, MOST_STEPS);
    }

    /** @param mostSteps how many characters one search may read */
    public Regex(String option, String raw, long mostSteps) {
        this.option = option;
        this.mostSteps = mostSteps;
        try {
            this.pattern = Pattern.compile(Raw.toText(raw), Pattern.MULTILINE);
            this.matcher = pattern.matcher("");
        } catch (PatternSyntaxException bad) {
            String remedy = raw.contains("(?P<")
                            || bad.getDescription().contains("group name")
                            || bad.getDescription().contains("named")
                    ? "write a named group as (?<name>...), with only letters and digits in its name"
                    : "write a Java regular expression, with a backslash before a literal ( [ { * + or ?";
            throw new UserError(option + " '" + raw + "': " + Raw.fromText(bad.getDescription()) + "; " + remedy);
        }
    }

    /** Calls the search with a matcher over this Unicode text, and returns what it found. */
    public <T extends @Nullable Object> T search(String text, Function<Matcher, T> search) {
        try {
            return search.apply(matcher.reset(new StepLimitedText(text, mostSteps)));
        } catch (StackOverflowError | StepLimitedText.Exhausted tooHard) {
            throw new UserError(option + " backtracks too much; begin the expression with fixed text or ^, and repeat"
                    + " a [class] in place of a (group)");
        }
    }

    public boolean occursIn(String raw) {
        return search(Raw.toText(raw), Matcher::find);
    }

    /** The names of its groups, in order. Java 17 doesn't list them, so each word that looks like one is tried. */
    public List<String> groupNames() {
        Matcher matched = Pattern.compile("").matcher("");
        matched.find();
        matched.usePattern(pattern);
        Set<String> names = new LinkedHashSet<>();
        for (Matcher word = Pattern.compile("\\(\\?<(\\w+)>").matcher(pattern.pattern()); word.find(); ) {
            try {
                matched.start(word.group(1));
                names.add(word.group(1));
            } catch (IllegalArgumentException noGroup) {
                // Its bracket was quoted.
            }
        }
        return List.copyOf(names);
    }

    /** Text that throws after a set number of reads, which is the only way to stop a runaway matcher. */
    private static final class StepLimitedText implements CharSequence {
        private final String text;
        private long stepsLeft;

        StepLimitedText(String text, long steps) {
            this.text = text;
            this.stepsLeft = steps;
        }

        @Override
        public char charAt(int index) {
            if (--stepsLeft < 0) {
                throw new Exhausted();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        @Override
        public String toString() {
            return text;
        }

        private static final class Exhausted extends RuntimeException {
            private static final long serialVersionUID = 1;
        }
    }
}
