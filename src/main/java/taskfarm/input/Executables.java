package taskfarm.input;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** Finds executables: a relative one from the launch directory, a bare one there and then on PATH. */
public record Executables(String launchDirectory, String searchPath) {

    /** The absolute name. A file that is there but can't start is found, and its first job says why. */
    public String find(String typed) {
        String local = withoutDotSlash(PathNames.resolve(launchDirectory, typed));
        if (!typed.isEmpty() && isRunnable(local)) {
            return local;
        }
        if (!typed.isEmpty() && !typed.contains("/")) {
            Optional<String> found = onPath(typed);
            if (found.isPresent()) {
                return found.get();
            }
        }
        if (Files.isRegularFile(Raw.path(local))) {
            return local;
        }
        if (Files.isDirectory(Raw.path(local))) {
            throw new UserError("the executable `" + typed + "` is a directory; name the program itself");
        }
        String where =
                typed.startsWith("/") ? "" : " in " + launchDirectory + (typed.contains("/") ? "" : " or on PATH");
        throw new UserError("the executable `" + typed + "` doesn't exist" + where
                + (typed.contains(" ") ? "; put its arguments after `--`" : "; check its name, or give its full path"));
    }

    public Optional<String> onPath(String bareName) {
        for (String folder : searchPath.split(":", -1)) {
            String candidate = PathNames.resolve(launchDirectory, folder) + "/" + bareName;
            if (isRunnable(candidate)) {
                return Optional.of(withoutDotSlash(candidate));
            }
        }
        return Optional.empty();
    }

    private static boolean isRunnable(String name) {
        Path path = Raw.path(name);
        return Files.isRegularFile(path) && Files.isExecutable(path);
    }

    /** Not a full normalization: after a symbolic link, {@code ..} is not the folder that it seems to be. */
    private static String withoutDotSlash(String name) {
        return name.replace("/./", "/");
    }
}
