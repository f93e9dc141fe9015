package taskfarm.mpj;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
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
        return inOneJvm ? new SmpdevLink(rank, peer) : new NiodevLink(rank, peer, broken);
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

    /** A link in a site's smpdev world. It can't fail, and only threads of its rank's group may use it. */
    private static final class SmpdevLink implements Link {
        private final Rank rank;
        private final int peer;
        private final byte[] buffer = new byte[MAX_FRAME];

        SmpdevLink(Rank rank, int peer) {
            this.rank = rank;
            this.peer = peer;
        }

        @Override
        public void send(byte[] frame) {
            synchronized (rank) {
                rank.post(frame, peer);
            }
        }

        @Override
        public byte[] receive() {
            return Arrays.copyOf(buffer, rank.receive(buffer, peer));
        }

        /** smpdev can't cancel a receive, so the world ends with the JVM. */
        @Override
        public void close() {}
    }

    /** A link in a site's niodev world. Its MPI calls hang once any rank has died, so threads of its own make them. */
    private static final class NiodevLink implements Link {
        private static final byte[] END = new byte[0];
        private static final Duration FLUSH = Duration.ofSeconds(1);

        private final BlockingQueue<byte[]> outgoing = new LinkedBlockingQueue<>();
        private final BlockingQueue<byte[]> incoming = new LinkedBlockingQueue<>();
        private final Thread sender;

        NiodevLink(Rank rank, int peer, CompletableFuture<?> worldBroken) {
            sender = Threads.start("mpj-send", () -> sendAll(rank, peer));
            Threads.start("mpj-receive", () -> receiveAll(rank, peer));
            var unused = worldBroken.thenRun(() -> incoming.add(END));
        }

        @Override
        public void send(byte[] frame) {
            outgoing.add(frame);
        }

        @Override
        public byte[] receive() throws IOException {
            try {
                byte[] frame = incoming.take();
                if (frame.length == 0) {
                    throw new IOException("a rank ended, and with it MPJ Express's whole world");
                }
                return frame;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted");
            }
        }

        @Override
        public void close() {
            outgoing.add(END);
            Threads.await(sender, FLUSH);
            incoming.add(END);
        }

        private void sendAll(Rank rank, int peer) {
            try {
                for (byte[] frame = outgoing.take(); frame.length > 0; frame = outgoing.take()) {
                    rank.send(frame, peer);
                }
            } catch (InterruptedException | RuntimeException e) {
                incoming.add(END);
            }
        }

        private void receiveAll(Rank rank, int peer) {
            byte[] buffer = new byte[MAX_FRAME];
            try {
                while (true) {
                    incoming.add(Arrays.copyOf(buffer, rank.receive(buffer, peer)));
                }
            } catch (RuntimeException e) {
                incoming.add(END);
            }
        }
    }
}
