import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import taskfarm.client.RunHandle;
import taskfarm.job.Cause;
import taskfarm.job.Host;
import taskfarm.job.Outcome;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RunFolder;
import taskfarm.mpj.AgentConnector;
import taskfarm.os.Threads;
import taskfarm.protocol.Channel;
import taskfarm.protocol.Contact;
import taskfarm.protocol.HeartbeatMonitor;
import taskfarm.protocol.Message;

/**
 * Agents whose jobs take no process: each joins a live master over a real link on loopback, and answers every job with
 * a success. {@code HollowAgents RUN_FOLDER LINKS WORKERS JOBS} prints the seconds until all links were up, then the
 * seconds from the first job to the last, and stays until the master dismisses it.
 */
public final class HollowAgents {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final int CONNECTING_AT_ONCE = 16;
    private static final Outcome SUCCESS =
            new Outcome(Cause.SUCCESS, 0, null, Duration.ofSeconds(10), Duration.ofSeconds(9), 50_000L, "", "", "", "");

    private final Semaphore connecting = new Semaphore(CONNECTING_AT_ONCE);
    private final AtomicLong firstJob = new AtomicLong();
    private final Contact contact;
    private final int workers;
    private final CountDownLatch linksToOpen;
    private final CountDownLatch jobsToAnswer;
    private final CountDownLatch linksToClose;

    private HollowAgents(Contact contact, int links, int workers, int jobs) {
        this.contact = contact;
        this.workers = workers;
        linksToOpen = new CountDownLatch(links);
        jobsToAnswer = new CountDownLatch(jobs);
        linksToClose = new CountDownLatch(links);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        PrintStream out = System.out;
        PrintStream err = System.err;
        System.setErr(new PrintStream(OutputStream.nullOutputStream())); // MPJ Express's stack traces
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace(err);
            Runtime.getRuntime().halt(1);
        });
        int links = Integer.parseInt(args[1]);
        HollowAgents agents = new HollowAgents(
                contact(new RunFolder(args[0])), links, Integer.parseInt(args[2]), Integer.parseInt(args[3]));
        long began = System.nanoTime();
        for (int link = 0; link < links; link++) {
            String name = "hollow" + link;
            Threads.start(name, () -> agents.serve(name));
        }
        agents.linksToOpen.await();
        out.println((System.nanoTime() - began) / 1e9);
        agents.jobsToAnswer.await();
        out.println((System.nanoTime() - agents.firstJob.get()) / 1e9);
        agents.linksToClose.await();
    }

    static Contact contact(RunFolder folder) throws IOException {
        Instant deadline = Instant.now().plus(PATIENCE);
        RunHandle run = new RunHandle(folder, "", Map.of(), null, warning -> {});
        while (!run.detector().ofMaster().hasMaster()) {
            pauseUnlessPast(deadline);
        }
        Mailbox mailbox = run.mailbox();
        mailbox.raise(Mailbox.JOIN_FLAG);
        Optional<byte[]> published;
        while ((published = Mailbox.readOwn(mailbox.contact())).isEmpty()) {
            pauseUnlessPast(deadline);
        }
        return Contact.of(published.get());
    }

    private static void pauseUnlessPast(Instant deadline) throws IOException {
        if (Instant.now().isAfter(deadline)) {
            throw new IOException("no master came up");
        }
        Threads.pause(Duration.ofMillis(50));
    }

    private void serve(String name) {
        try {
            connecting.acquireUninterruptibly();
            Channel channel = new Channel(
                    AgentConnector.connect(List.of("127.0.0.1"), contact.port(), contact.secret(), contact.patience()));
            connecting.release();
            Host host = new Host(
                    name, workers, List.of(), List.of(), 1L << 38, 0, List.of(), "", "x86_64", "", Set.of(), 0, null);
            channel.send(new Message.Hello(host, workers, false, ""));
            while (answer(channel)) {}
            channel.send(new Message.Bye());
            linksToClose.countDown();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean answer(Channel channel) throws IOException {
        List<Message> results = new ArrayList<>();
        for (Message message : channel.receive()) {
            if (message instanceof Message.Assign assign) {
                if (firstJob.get() == 0) {
                    firstJob.compareAndSet(0, System.nanoTime());
                }
                results.add(new Message.Ready(assign.attempt().id(), SUCCESS, 0, null));
                jobsToAnswer.countDown();
            } else if (message instanceof Message.Welcome welcome) {
                Threads.start("heartbeat", () -> beat(channel, HeartbeatMonitor.betweenBeats(welcome.hostTimeout())));
                linksToOpen.countDown();
            } else if (message instanceof Message.Dismiss) {
                if (jobsToAnswer.getCount() > 0) {
                    throw new IOException("the master ended with jobs left");
                }
                return false;
            }
        }
        if (!results.isEmpty()) {
            channel.send(results);
        }
        return true;
    }

    private static void beat(Channel channel, Duration interval) {
        while (true) {
            Threads.pause(interval);
            channel.send(new Message.Beat(0));
        }
    }
}
