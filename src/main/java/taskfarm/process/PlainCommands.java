package taskfarm.process;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Shell;

/**
 * Finds the commands for which bash would do nothing but split words, search {@code PATH} and become the program. They
 * are started without it, as by make, which halves the cost of a short job. In any doubt bash runs the line, and it also
 * takes over where the program can't be started, so that its message and exit status are the same.
 */
final class PlainCommands {
    /** Bash's reserved words and builtins that consist of plain characters. */
    private static final Set<String> OF_BASH = Set.of(
            (". : alias bg bind break builtin caller case cd command compgen complete compopt continue coproc declare"
                            + " dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for function getopts"
                            + " hash help history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly"
                            + " return select set shift shopt source suspend test then time times trap true type typeset ulimit umask"
                            + " unalias unset until wait while")
                    .split(" ", -1));

    /** These make bash read a file, or change how it finds and runs a program. */
    private static final List<String> SETS_BASH_UP =
            List.of("BASH_ENV=", "SHELLOPTS=", "BASHOPTS=", "POSIXLY_CORRECT=", "EXECIGNORE=");

    private static final String FUNCTION = "BASH_FUNC_";

    private final Set<String> functions = new HashSet<>();
    private final List<String> folders;
    private final boolean needsBash;
    private final Predicate<String> isExecutable;

    /** The words of a command, and the file that the first one names. */
    record Direct(String program, List<String> argv) {}

    PlainCommands(List<String> environment, Predicate<String> isExecutable) {
        this.isExecutable = isExecutable;
        String path = "";
        boolean setsUp = false;
        boolean underSsh = false;
        boolean inShell = false;
        for (String entry : environment) {
            path = entry.startsWith("PATH=") ? entry.substring("PATH=".length()) : path;
            for (String name : SETS_BASH_UP) {
                setsUp |= entry.startsWith(name);
            }
            underSsh |= entry.startsWith("SSH_CLIENT=") || entry.startsWith("SSH2_CLIENT=");
            inShell |= entry.startsWith("SHLVL=") && entry.matches("SHLVL=[1-9]\\d?");
            if (entry.startsWith(FUNCTION)) {
                functions.add(entry.substring(FUNCTION.length()).split("%%=|\\(\\)=", 2)[0]);
            }
        }
        folders = List.of(path.split(":", -1));
        // The outermost shell of an ssh session reads ~/.bashrc.
        needsBash = setsUp || (underSsh && !inShell);
    }

    /** Null where the line needs bash. */
    @Nullable
    Direct find(String line) {
        List<String> words = needsBash ? List.of() : words(line);
        String name = words.isEmpty() ? "" : words.get(0);
        if (name.isEmpty()
                || name.contains("=")
                || name.startsWith("%")
                || OF_BASH.contains(name)
                || functions.contains(name)) {
            return null;
        } else if (name.contains("/")) {
            return new Direct(name, words);
        }
        for (int i = 0; i < folders.size() && folders.get(i).startsWith("/"); i++) {
            String program = folders.get(i) + (folders.get(i).endsWith("/") ? "" : "/") + name;
            if (isExecutable.test(program)) {
                return new Direct(program, words);
            }
        }
        return null;
    }

    /** Empty unless the line is only plain words, and quoted text in which bash would expand nothing. */
    private static List<String> words(String line) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        boolean inWord = false;
        char quote = 0;
        for (int at = 0; at <= line.length(); at++) {
            char c = at < line.length() ? line.charAt(at) : ' ';
            if (quote == 0 && (c == ' ' || c == '\t')) {
                if (inWord) {
                    words.add(word.toString());
                }
                word.setLength(0);
                inWord = false;
            } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
                quote = quote == 0 ? c : 0;
                inWord = true;
            } else if (quote == 0
                    ? Shell.isPlain(c)
                    : c >= ' ' && c < 0x7f && (quote == '\'' || "$`\\".indexOf(c) < 0)) {
                word.append(c);
                inWord = true;
            } else {
                return List.of();
            }
        }
        return quote == 0 ? words : List.of();
    }
}
