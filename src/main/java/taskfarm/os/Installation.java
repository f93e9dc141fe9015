package taskfarm.os;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Where this program is installed, for the commands that start it again. */
public final class Installation {
    /** An ssh session has not loaded the user's Java module, so this script selects our JVM if the host can see it. */
    private static final String WITH_THIS_JAVA = "[ -x \"$0/bin/java\" ] && export JAVA_HOME=\"$0\"; exec \"$@\"";

    private Installation() {}

    /** The unpacked distribution. */
    public static String home() {
        // The property's own value may be garbled by the locale.
        String option = "-Dscheduler.home=";
        for (String word : ThisProcess.commandLine()) {
            if (word.startsWith(option)) {
                return word.substring(option.length());
            }
        }
        try {
            Path jar = Path.of(Installation.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            return PathNames.parent(PathNames.parent(Raw.of(jar)));
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Tells this program's code from that of any other build. */
    public static String build() throws IOException {
        return build(home());
    }

    /** The same for the distribution in this folder. */
    public static String build(String home) throws IOException {
        return Raw.of(Files.readAllBytes(Raw.path(home + "/lib/build-id"))).strip();
    }

    static String launcher() {
        return home() + "/bin/scheduler";
    }

    /** Runs the launcher with these words on any host. */
    public static List<String> command(List<String> words) {
        List<String> command = new ArrayList<>(List.of(
                "/bin/bash", "-p", "-c", WITH_THIS_JAVA, Raw.fromText(System.getProperty("java.home")), launcher()));
        command.addAll(words);
        return command;
    }

    /** A line for the user to paste. */
    public static String shellLine(List<String> words, Map<String, String> environment) {
        String launcher = launcher();
        boolean onPath = (":" + environment.getOrDefault("PATH", "") + ":").contains(":" + home() + "/bin:");
        String program = onPath || !Files.exists(Raw.path(launcher)) ? "scheduler" : Shell.quote(launcher);
        return program + " " + Shell.join(words);
    }
}
