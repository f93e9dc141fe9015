package taskfarm.cli;

import taskfarm.mpj.LocalWorld;
import taskfarm.mpj.SiteWorld;

/** The MPI world that the master was started in. */
sealed interface Ranks {
    /** Whether MPJ Express's own starter is this JVM's parent, and holds the other end of its stdin. */
    boolean hasStarter();

    /** The farm's own launch: the master and this host's agent share the JVM, and other hosts get links of their own. */
    record Own(LocalWorld world, boolean hasStarter) implements Ranks {}

    /** A site's {@code mpjrun.sh} has started every agent, each for one worker. */
    record Site(SiteWorld world) implements Ranks {
        @Override
        public boolean hasStarter() {
            return world.inOneJvm();
        }
    }
}
