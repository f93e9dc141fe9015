package taskfarm.mpj;

/** The MPI world that the master was started in. */
public sealed interface MpiWorld {
    /** Whether MPJ Express's own starter is this JVM's parent, and holds the other end of its stdin. */
    boolean hasStarter();

    /** The farm's own launch: the master and this host's agent share the JVM, and other hosts get their own links. */
    record Own(LocalWorld world, boolean hasStarter) implements MpiWorld {}

    /** A site's {@code mpjrun.sh} has started every agent, each for one worker. */
    record Site(SiteWorld world) implements MpiWorld {
        @Override
        public boolean hasStarter() {
            return world.inOneJvm();
        }
    }
}
