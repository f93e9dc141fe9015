package taskfarm.agent;

import java.io.IOException;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.Claim;
import taskfarm.os.FarmError;
import taskfarm.os.Platform;
import taskfarm.protocol.Link;

/**
 * Keeps a host's agent linked to the latest master of {@code --allocations}. It never goes back to an earlier one, so no
 * order of a master that was taken over counts once the next has heard from this host. The agent keeps its jobs meanwhile,
 * until it has had no answer from any master for the host timeout.
 */
public final class MasterFollower {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);
    private static final Duration LOOK_WHILE_LINKED = Duration.ofSeconds(1);

    private final Masters masters;
    private final Supplier<Agent> agents;
    private final Duration patience;
    private final Platform platform;
    private volatile Agent agent;
    private volatile boolean halted;
    private volatile @Nullable Thread follower;
    private volatile String lastFailure = "no master has opened its port";
    private volatile int master;

    /**
     * @param agents makes an agent without a link; another is needed where a master has given this host up
     * @param patience for a new agent's WELCOME
     */
    public MasterFollower(Masters masters, Supplier<Agent> agents, Duration patience, Platform platform) {
        this.masters = masters;
        this.agents = agents;
        this.patience = patience;
        this.platform = platform;
        this.agent = agents.get();
    }

    /** Returns when no job runs here any more. */
    public Agent.Exit run() {
        follower = platform.start("follow", this::follow);
        while (true) {
            Agent running = agent;
            platform.start("arrival", () -> {
                platform.sleep(patience);
                if (!running.isWelcomed()) {
                    running.end(Agent.Reason.NO_MASTER, lastFailure);
                }
            });
            Agent.Exit why = running.run();
            if (why.reason() != Agent.Reason.REJECTED) {
                follower = null;
                return why;
            }
            agent = agents.get();
            if (halted) {
                agent.halt();
            }
        }
    }

    /** As {@link Agent#halt}. */
    public void halt() {
        halted = true;
        agent.halt();
    }

    private void follow() {
        do {
            Agent current = agent;
            Claim claim = masters.latest();
            boolean needsLink = claim.master() > master || (claim.master() == master && !current.isLinked());
            if (claim.standing() == Claim.Standing.FOREIGN) {
                current.end(Agent.Reason.MASTER_LOST, "another run took over");
            } else if (claim.standing() == Claim.Standing.OVER && needsLink) {
                current.end(Agent.Reason.DISMISSED, "");
            } else if (claim.standing() == Claim.Standing.HELD && needsLink) {
                connect(current, claim.master());
            }
            platform.park((current.isLinked() && !needsLink ? LOOK_WHILE_LINKED : LOOK_AGAIN).toNanos());
        } while (!agent.hasEndedForGood());
    }

    private void connect(Agent current, int number) {
        try {
            Link link = masters.connect(number);
            if (link != null) {
                master = number;
                lastFailure = "its master doesn't answer";
                current.attach(link, () -> platform.unpark(follower));
            }
        } catch (IOException e) {
            lastFailure = FarmError.reason(e);
        }
    }
}
