package taskfarm.job;

/**
 * One executable of the application.
 *
 * @param executable as typed
 * @param path where it was found, absolute
 * @param speed the user's first guess, relative to the default build
 * @param max the most attempts that may run with it at once; 0 for no limit
 */
public record Build(String name, String executable, String path, Needs needs, double speed, int max) {
    public static final String DEFAULT = "default";

    public static Build ofCommandLine(String executable, String path) {
        return new Build(DEFAULT, executable, path, Needs.NONE, 1, 0);
    }
}
