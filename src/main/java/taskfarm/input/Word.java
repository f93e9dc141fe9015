package taskfarm.input;

import java.util.ArrayList;
import java.util.List;
import taskfarm.os.UserError;

/** A field of a line in the job file's syntax. */
public record Word(String text, boolean quoted) {

    /** The fields before any comment. Only a field that begins with a quote is quoted; in it a doubled quote is one. */
    public static List<Word> split(String line) {
        List<Word> words = new ArrayList<>(4);
        int at = 0;
        while (at < line.length() && line.charAt(at) != '#') {
            char first = line.charAt(at);
            if (isBlank(first)) {
                at++;
            } else if (first == '"' || first == '\'') {
                at = addQuoted(line, at, words);
            } else {
                int start = at;
                while (at < line.length() && !isBlank(line.charAt(at))) {
                    at++;
                }
                words.add(new Word(line.substring(start, at), false));
            }
        }
        return words;
    }

    /** The field that {@link #split} reads as this text, wherever it stands. The text holds no line break. */
    public static String quote(String text) {
        boolean plain = !text.isEmpty()
                && !text.equals("--")
                && "#'\"".indexOf(text.charAt(0)) < 0
                && text.chars().allMatch(c -> c > ' ' && c < 0x7f && c != ',' && c != ';');
        return plain ? text : '"' + text.replace("\"", "\"\"") + '"';
    }

    boolean startsArguments() {
        return !quoted && text.equals("--");
    }

    private static int addQuoted(String line, int open, List<Word> words) {
        char quote = line.charAt(open);
        StringBuilder text = new StringBuilder();
        int at = open + 1;
        while (true) {
            int close = line.indexOf(quote, at);
            if (close < 0) {
                throw new UserError("the quote " + quote + " in column " + (open + 1) + " is never closed; close it");
            }
            text.append(line, at, close);
            at = close + 1;
            if (at == line.length() || isBlank(line.charAt(at))) {
                words.add(new Word(text.toString(), true));
                return at;
            }
            if (line.charAt(at) != quote) {
                throw textAfterQuote(line.charAt(at), at);
            }
            text.append(quote);
            at++;
        }
    }

    private static UserError textAfterQuote(char next, int at) {
        return new UserError(
                next == ',' || next == ';'
                        ? "the fields seem to be separated by `" + next + "`, as in a CSV file; use blanks or tabs"
                        : "text follows the closing quote in column " + at
                                + "; put a blank there, or double a quote that is part of the name");
    }

    static boolean isBlank(char c) {
        return c == ' ' || c == '\t';
    }
}
