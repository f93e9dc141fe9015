package taskfarm.mpj;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.protocol.Link;

/** The {@code COMM_WORLD} that a site's own {@code mpjrun.sh} has set up. */
public final class SiteWorld {
    private static final int STARTER_WORDS = 3;

    private final Rank rank = new WorldRank();
    private final boolean inOneJvm;
    private final boolean alone;
    private final List<String> arguments;
    private final CompletableFuture<Boolean> broken = new CompletableFuture<>();

    /** @param words {@code RANK CONFIGURATION DEVICE}, then the user's */
    public SiteWorld(String[] words) {
        String device = words[2];
        inOneJvm = device.equals("smpdev");
        if (!inOneJvm && !device.equals("niodev")) {
            throw new UserError("MPJ Express's " + device + " is not supported; use -dev multicore or -dev niodev");
        }
        arguments = List.of(words).subList(STARTER_WORDS, words.length);
        // A rank can't send to itself, so a world of one is left unopened, to make room for a world of two.
        if (inOneJvm && words[1].equals("1")) {
            alone = true;
            return;
        }
        rank.init(words);
        alone = rank.worldSize() == 1;
        if (!inOneJvm) {
            Threads.start("mpj-watch", this::watchSelector);
        }
    }

    /** Whether these are the words that MPJ Express's starter gives to {@code main}. */
    public static boolean started(String[] words) {
        return words.length >= STARTER_WORDS
                && words[0].matches("\\d+")
                && List.of("smpdev", "niodev", "hybdev", "mxdev", "native").contains(words[2]);
    }

    public List<String> arguments() {
        return arguments;
    }

    public boolean isMaster() {
        return alone || rank.number() == 0;
    }

    public int agents() {
        return alone ? 0 : rank.worldSize() - 1;
    }

    /** Whether all ranks are threads of this JVM. */
    public boolean inOneJvm() {
        return inOneJvm;
    }

    public Link linkTo(int peer) {
        return inOneJvm ? new SiteSmpLink(rank, peer) : new SiteNioLink(rank, peer, broken);
    }

    /** When any rank's JVM dies, niodev's selector thread ends silently in every other, and all receives hang. */
    private void watchSelector() {
        try {
            new ReflectiveAccess(rank.device())
                    .get("selectorThreadStarter", Thread.class)
                    .join();
            broken.complete(true);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
