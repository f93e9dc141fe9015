package taskfarm.agent;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.Claim;
import taskfarm.protocol.Link;

/** The masters of a run of {@code --allocations}, as one host finds them. Any call may wait for the run folder. */
public interface Masters {
    Claim latest();

    /**
     * An authenticated link to this master. Returns null where it has no port open, or another takes over first.
     *
     * @throws IOException where it can't be reached
     */
    @Nullable
    Link connect(int master) throws IOException;
}
