package taskfarm.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import taskfarm.farm.Contact;
import taskfarm.farm.Master;
import taskfarm.farm.Secret;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.journal.Mailbox;
import taskfarm.mpj.Hub;
import taskfarm.process.Inheritance;
import taskfarm.process.ThisProcess;

/** The master's port for agents in other processes. It opens only when there is one to let in. */
final class Reception implements AutoCloseable {
    /** For links and their launchers on thousands of hosts. Jobs on this host inherit the higher limit. */
    private static final int DESCRIPTORS = 32_768;

    private final Master master;
    private final Mailbox mailbox;
    private final Duration patience;
    private final int coresPerWorker;
    private final Map<String, String> environment;
    private final Set<String> told = new HashSet<>();
    private @Nullable Hub hub;
    private boolean closed;

    Reception(Master master, Mailbox mailbox, Duration patience, int coresPerWorker, Map<String, String> environment) {
        this.master = master;
        this.mailbox = mailbox;
        this.patience = patience;
        this.coresPerWorker = coresPerWorker;
        this.environment = environment;
    }

    /** Returns the contact file. */
    synchronized String open() {
        if (hub == null && !closed) {
            Inheritance launch = Inheritance.ofThisProcess();
            ThisProcess.allowDescriptors(DESCRIPTORS);
            Secret secret = Secret.draw();
            try {
                Hub opened = Hub.open(secret, link -> master.attach(link, true), this::tellOnce);
                hub = opened;
                mailbox.publishContact(new Contact(
                                secret,
                                opened.addresses(),
                                opened.port(),
                                patience,
                                coresPerWorker,
                                environment,
                                launch)
                        .toBytes());
            } catch (IOException e) {
                throw new FarmError(
                        "can't let other hosts in (" + FarmError.reason(e) + "); check that the run folder has room",
                        e);
            }
        }
        return Raw.of(mailbox.contact());
    }

    /** Where the cause lies on this host, no agent can name it. */
    private synchronized void tellOnce(String failure) {
        if (!closed && told.add(failure)) {
            Console.warn("a host's link could not be set up: " + failure);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (hub != null) {
            mailbox.clear();
            hub.close();
            Attendance.clear(mailbox.contact().resolveSibling("."));
        }
    }
}
