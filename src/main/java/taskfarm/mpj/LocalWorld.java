package taskfarm.mpj;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import taskfarm.protocol.Link;

/** The master and this host's agent as the two ranks of an smpdev world in this JVM, which can hold one such world. */
public final class LocalWorld {
    private final RankGroup group = new RankGroup();
    private final CompletableFuture<Link> master;
    private final CompletableFuture<Link> agent;

    private LocalWorld(Supplier<Rank> masterRank) {
        InlineLink.Inbox atMaster = new InlineLink.Inbox();
        InlineLink.Inbox atAgent = new InlineLink.Inbox();
        agent = start(
                "mpi-init", () -> new InlineLink(group, init(MpjClassLoader.ofSmpdevRank(), 1), atAgent, atMaster));
        master = start("mpi-init", () -> new InlineLink(group, init(masterRank.get(), 0), atMaster, atAgent));
    }

    /** Returns at once. The master uses the class path's own MPJ classes, which load fastest. */
    public static LocalWorld start() {
        return new LocalWorld(WorldRank::new);
    }

    /** Loads separate MPJ classes for the master too, since those of the class path may belong to a site's world. */
    public static LocalWorld startIsolated() {
        return new LocalWorld(MpjClassLoader::ofSmpdevRank);
    }

    /**
     * Only a thread that was started here, or by such a thread, may use the links. What the work throws goes to the
     * default handler of uncaught exceptions.
     */
    public <T> CompletableFuture<T> start(String name, Supplier<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = new Thread(group, () -> result.complete(work.get()), name);
        thread.setDaemon(true);
        thread.start();
        return result;
    }

    /** Waits for {@code MPI.Init}. */
    public Link masterEnd() {
        return master.join();
    }

    /** Waits for {@code MPI.Init}. */
    public Link agentEnd() {
        return agent.join();
    }

    private static Rank init(Rank rank, int number) {
        rank.init(new String[] {Integer.toString(number), "2", "smpdev"});
        return rank;
    }
}
