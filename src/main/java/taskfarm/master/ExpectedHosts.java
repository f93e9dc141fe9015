package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The agents that a run has started and not yet heard from. */
public final class ExpectedHosts {
    private final Set<String> missingHosts;
    private final Instant deadline;
    private int missingRanks;

    /**
     * @param ranks agents that are already up, in this JVM or this MPI world; nothing starts before their HELLO
     * @param hosts those whose agents are being started; work starts without them
     */
    public ExpectedHosts(int ranks, List<String> hosts, Instant now, Duration patience) {
        this.missingRanks = ranks;
        this.missingHosts = new LinkedHashSet<>(hosts);
        this.deadline = now.plus(patience);
    }

    void rankAnswered() {
        missingRanks--;
    }

    boolean ranksAreIn() {
        return missingRanks <= 0;
    }

    boolean isComplete() {
        return ranksAreIn() && missingHosts.isEmpty();
    }

    /** Stops waiting for these hosts, and returns those among them that were still missing. */
    List<String> stopWaitingFor(List<String> hosts) {
        List<String> wereMissing = new ArrayList<>();
        for (String host : hosts) {
            if (missingHosts.remove(host)) {
                wereMissing.add(host);
            }
        }
        return wereMissing;
    }

    List<String> missing() {
        return List.copyOf(missingHosts);
    }

    boolean isOverdue(Instant now) {
        return !missingHosts.isEmpty() && now.isAfter(deadline);
    }
}
