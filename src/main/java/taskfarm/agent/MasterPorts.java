package taskfarm.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.Claim;
import taskfarm.journal.ClaimWatch;
import taskfarm.journal.Lease;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RunFolder;
import taskfarm.journal.SubmissionFiles;
import taskfarm.mpj.AgentConnector;
import taskfarm.os.Threads;
import taskfarm.protocol.Contact;
import taskfarm.protocol.Link;

/** Reaches a run's masters through their contact files, each of which has a secret of its own. */
final class MasterPorts implements Masters {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

    private final RunFolder folder;
    private final ClaimWatch claims;

    MasterPorts(RunFolder folder, int submission) {
        this.folder = folder;
        this.claims = new ClaimWatch(new SubmissionFiles(folder, submission), 0);
    }

    @Override
    public Claim latest() {
        return claims.latest();
    }

    @Override
    public @Nullable Link connect(int master) throws IOException {
        Path file = new Mailbox(folder, master, 0).contact();
        Contact contact =
                Lease.exists(file) ? Mailbox.readOwn(file).map(Contact::of).orElse(null) : null;
        return contact == null
                ? null
                : new Connection(contact).await(() -> Files.exists(file) && latest().master() == master);
    }

    /** A link that is being set up on a thread of its own. */
    static final class Connection {
        private final CompletableFuture<Link> link = new CompletableFuture<>();
        private final Thread thread;

        Connection(Contact contact) {
            thread = Threads.start("connect", () -> {
                try {
                    Link made = AgentConnector.connect(
                            contact.addresses(), contact.port(), contact.secret(), contact.patience());
                    if (!link.complete(made)) {
                        made.close();
                    }
                } catch (IOException e) {
                    link.completeExceptionally(e);
                }
            });
        }

        /** Null where the link is no longer wanted by then. */
        @Nullable
        Link await(BooleanSupplier wanted) throws IOException {
            while (true) {
                try {
                    return link.get(POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
                } catch (TimeoutException notYet) {
                    if (!wanted.getAsBoolean() && link.cancel(false)) {
                        thread.interrupt();
                        return null;
                    }
                } catch (ExecutionException e) {
                    throw new IOException(Objects.requireNonNull(e.getCause()).getMessage(), e);
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
        }
    }
}
