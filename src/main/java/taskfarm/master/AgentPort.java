package taskfarm.master;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.AgentPresence;
import taskfarm.journal.Lease;
import taskfarm.journal.Mailbox;
import taskfarm.mpj.MasterListener;
import taskfarm.os.FarmError;
import taskfarm.os.LaunchLimits;
import taskfarm.os.Notices;
import taskfarm.os.Raw;
import taskfarm.process.DescriptorLimit;
import taskfarm.process.InheritedLimits;
import taskfarm.protocol.Contact;
import taskfarm.protocol.Secret;

/** The master's port for agents in other processes. It is opened only when the first of them is expected. */
final class AgentPort implements AutoCloseable {
    /** For links and their launchers on thousands of hosts. Jobs on this host inherit the higher limit. */
    private static final int DESCRIPTORS = 32_768;

    private final Master master;
    private final Mailbox mailbox;
    private final int submission;
    private final Duration patience;
    private final int coresPerWorker;
    private final Map<String, String> environment;
    private final Notices notices;
    private final Set<String> told = new HashSet<>();
    private @Nullable MasterListener listener;
    private boolean closed;

    AgentPort(
            Master master,
            Mailbox mailbox,
            int submission,
            Duration patience,
            int coresPerWorker,
            Map<String, String> environment,
            Notices notices) {
        this.notices = notices;
        this.master = master;
        this.mailbox = mailbox;
        this.submission = submission;
        this.patience = patience;
        this.coresPerWorker = coresPerWorker;
        this.environment = environment;
    }

    /** Returns the contact file. */
    synchronized String open() {
        if (listener == null && !closed) {
            LaunchLimits launch = InheritedLimits.ofThisProcess();
            DescriptorLimit.allow(DESCRIPTORS);
            Secret secret = Secret.generate();
            try {
                MasterListener opened = MasterListener.open(secret, link -> master.attach(link, true), this::tellOnce);

                publish(
                        opened,
                        new Contact(
                                secret,
                                opened.addresses(),
                                opened.port(),
                                patience,
                                coresPerWorker,
                                environment,
                                launch,
                                submission,
                                0));
            } catch (IOException e) {
                throw new FarmError(
                        "can't let other hosts in (" + FarmError.reason(e) + "); check that the run folder has room",
                        e);
            }
        }
        return Raw.of(mailbox.contact());
    }

    /** An agent can't report a cause that lies on the master's host, so the master does. */
    private synchronized void tellOnce(String failure) {
        if (!closed && told.add(failure)) {
            notices.warn("a host's link could not be set up: " + failure);
        }
    }

    private void publish(MasterListener opened, Contact contact) throws IOException {
        try {
            mailbox.publishContact(contact.toBytes());
            listener = opened;
        } catch (IOException e) {
            opened.close();
            throw e;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (listener != null) {
            mailbox.clear();
            listener.close();
            // Under --allocations the agents may outlive this master.
            if (submission == 0) {
                AgentPresence.clear(Lease.folderOf(mailbox.contact()));
            }
        }
    }
}
