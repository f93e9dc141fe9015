package taskfarm.mpj;

import java.util.Objects;
import xdev.ProcessID;
import xdev.smpdev.SMPDevProcess;

/** smpdev asks a thread's group which rank the thread is. This group lets each thread set and change its rank. */
final class RankGroup extends SMPDevProcess {
    private static final ThreadLocal<ProcessID> ACTING_AS = new ThreadLocal<>();

    RankGroup() {
        super("ranks");
    }

    @Override
    public ProcessID getID() {
        return Objects.requireNonNull(ACTING_AS.get());
    }

    @Override
    public void setProcessID(ProcessID rank) {
        ACTING_AS.set(rank);
    }
}
