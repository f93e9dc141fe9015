package taskfarm.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.journal.ForeignLease;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RunFolder;
import taskfarm.os.Signal;

/** Requests and replies, through a real mailbox. */
class RequestTest {
    @TempDir
    Path path;

    private Mailbox mailbox;

    @BeforeEach
    void claim() throws IOException {
        RunFolder folder = new RunFolder(path.toString());
        ForeignLease.silent(folder, Duration.ZERO);
        mailbox = new Mailbox(folder, 1, 0);
    }

    private List<Optional<Request>> requests() {
        return mailbox.pending().stream().map(Request::of).toList();
    }

    @Test
    void aRequestCarriesItsPayloadAndGetsOneReply() throws IOException {
        Request join = new Request.Join("n\t1\n");
        String id = mailbox.post(join.toBytes());
        assertThat(requests()).containsExactly(Optional.of(join));
        assertThat(mailbox.takeReply(id)).isEmpty();

        mailbox.reply(id, new Reply(false, "no room").toBytes());

        assertThat(requests()).isEmpty();
        assertThat(mailbox.takeReply(id).map(Reply::of)).contains(new Reply(false, "no room"));
        assertThat(path.toFile().list()).containsExactly("master-0001.claim");
    }

    @Test
    void theEmptyFilesOfTheFirstReleaseAreRequestsToo() throws IOException {
        Files.createFile(path.resolve("master-0001.cancel"));
        assertThat(requests()).containsExactly(Optional.of(new Request.Cancel(Signal.TERM)));
    }

    @Test
    void aRenamedRequestIsNone() throws IOException {
        String id = mailbox.post(new Request.Cancel(Signal.TERM).toBytes());
        Files.move(path.resolve("master-0001.request-" + id), path.resolve("master-0001.request-1"));
        assertThat(requests()).isEmpty();
    }

    @Test
    void anotherUsersRequestIsNone() throws IOException {
        assumeTrue("root".equals(System.getProperty("user.name")), "only root can give a file away");
        String id = mailbox.post(new Request.Cancel(Signal.TERM).toBytes());
        Files.setAttribute(path.resolve("master-0001.request-" + id), "unix:uid", 4711);
        assertThat(requests()).isEmpty();

        Files.setAttribute(path.resolve("master-0001.claim"), "unix:uid", 4712);
        assertThatThrownBy(() -> mailbox.post(new byte[0])).hasMessageContaining("the run belongs to 4712");
    }
}
