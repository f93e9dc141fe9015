package taskfarm.mpj;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import taskfarm.farm.Link;
import xdev.smpdev.SMPDevProcess;

/** The master and this host's agent as the two ranks of an smpdev world in this JVM, which can hold one such world. */
public final class LocalWorld {
    private final End master;
    private final End agent;

    /** One rank. smpdev knows it by the thread group, so its link is for the threads that it starts, and theirs. */
    public static final class End {
        private final ThreadGroup group;
        private final CompletableFuture<Link> link;

        private End(int number, Supplier<Rank> newRank) {
            group = new SMPDevProcess("rank-" + number);
            link = start("mpi-init", () -> {
                Rank rank = newRank.get();
                rank.init(new String[] {Integer.toString(number), "2", "smpdev"});
                return new LocalLink(rank, 1 - number);
            });
        }

        /** Waits for {@code MPI.Init}. */
        public Link link() {
            return link.join();
        }

        /** What the work throws goes to the default handler of uncaught exceptions. */
        public <T> CompletableFuture<T> start(String name, Supplier<T> work) {
            CompletableFuture<T> result = new CompletableFuture<>();
            Thread thread = new Thread(group, () -> result.complete(work.get()), name);
            thread.setDaemon(true);
            thread.start();
            return result;
        }
    }

    private LocalWorld(Supplier<Rank> masterRank) {
        agent = new End(1, RankLoader::newRank);
        master = new End(0, masterRank);
    }

    /** Returns at once. The master uses the class path's own MPJ classes, which load fastest. */
    public static LocalWorld start() {
        return new LocalWorld(WorldRank::new);
    }

    /** Where the class path's MPJ classes may belong to a site's world. */
    public static LocalWorld startApart() {
        return new LocalWorld(RankLoader::newRank);
    }

    public End master() {
        return master;
    }

    public End agent() {
        return agent;
    }
}
