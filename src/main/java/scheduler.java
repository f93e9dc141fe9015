import taskfarm.cli.SiteLaunch;

/** The name that users give to {@code mpjrun.sh}, as they gave it to {@code mpirun}. */
@SuppressWarnings({"DefaultPackage", "IdentifierName"})
public final class scheduler {
    private scheduler() {}

    public static void main(String[] args) {
        SiteLaunch.main(args);
    }
}
