package taskfarm.input;

import java.util.ArrayList;
import java.util.List;
import taskfarm.job.Build;
import taskfarm.job.Needs;
import taskfarm.os.UserError;

/** Reads {@code NAME EXECUTABLE [key=value...]} lines. */
public final class BuildsFile {
    private static final int MAX_BUILDS = 100;
    private static final List<String> KEYS = List.of("cores", "mem", "gpus", "host", "cpu", "arch", "mhz");

    private BuildsFile() {}

    /** The default build, then the file's. */
    public static List<Build> read(InputFile file, Build commandLine, Executables executables) {
        List<Build> builds = new ArrayList<>(List.of(commandLine));
        file.read((text, number) -> {
            List<Word> words = Word.split(text);
            if (!words.isEmpty()) {
                checkName(words, builds);
                builds.add(build(words, executables));
            }
        });
        if (builds.size() == 1) {
            throw new UserError(file.name() + ": no builds; write a `NAME EXECUTABLE` line for each");
        }
        return List.copyOf(builds);
    }

    private static void checkName(List<Word> words, List<Build> earlier) {
        String name = words.get(0).text();
        if (words.size() < 2 || name.isEmpty() || name.endsWith(",") || name.endsWith(";")) {
            throw new UserError("a build needs a name and an executable; separate them with blanks or tabs, not commas"
                    + " or semicolons");
        }
        if (earlier.stream().anyMatch(build -> build.name().equals(name))) {
            throw new UserError("the name `" + name + "` is taken"
                    + (name.equals(Build.DEFAULT) ? " by the EXECUTABLE on the command line" : "")
                    + "; choose another");
        }
        if (earlier.size() > MAX_BUILDS) {
            throw new UserError("more than the limit of " + MAX_BUILDS + " builds; keep the likeliest");
        }
    }

    private static Build build(List<Word> words, Executables executables) {
        Settings settings = new Settings(Needs.NONE);
        double speed = 1;
        int max = 0;
        for (Word word : words.subList(2, words.size())) {
            String key = Settings.keyOf(word.text());
            String value = word.text().substring(word.text().indexOf('=') + 1);
            if (key.equals("speed")) {
                speed = speed(value);
            } else if (key.equals("max")) {
                max = Quantities.count(value, 1, Integer.MAX_VALUE);
            } else if (KEYS.contains(key)) {
                settings.set(word.text());
            } else {
                throw new UserError("`" + word.text() + "` is no setting of a build; those are speed, max, "
                        + String.join(", ", KEYS));
            }
        }
        String executable = words.get(1).text();
        return new Build(words.get(0).text(), executable, executables.find(executable), settings.needs(), speed, max);
    }

    private static double speed(String value) {
        if (!value.matches("\\d{0,6}\\.?\\d{1,6}") || Double.parseDouble(value) == 0) {
            throw new UserError("speed=: `" + value + "` is not a number above 0; write one such as 1.6");
        }
        return Double.parseDouble(value);
    }
}
