package taskfarm.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.BatchJob;
import taskfarm.job.Event;

class LeaseTest {
    @TempDir
    Path path;

    private RunFolder folder() {
        return new RunFolder(path.toString());
    }

    private Lease acquire() throws IOException {
        return Lease.acquire(folder(), 1, LeaseRecord.ofThisProcess("here", BatchJob.NONE, Duration.ofHours(1), 0));
    }

    @Test
    void onlyOneProcessGetsANumber() throws IOException {
        try (Lease first = acquire()) {
            assertThatThrownBy(this::acquire).isInstanceOf(FileAlreadyExistsException.class);
            assertThat(LeaseRecord.read(first.path()).released()).isFalse();
        }
    }

    @Test
    void aSupersededMasterMayWriteNoMore() throws IOException {
        try (Lease first = acquire()) {
            Journal journal = first.beginSegment(1);
            journal.commit();
            Files.createFile(first.successor());
            await().untilAsserted(() -> assertThatThrownBy(journal::commit).hasMessageContaining("took over"));
        }
    }

    @Test
    void aReleasedClaimHasTheJournalsLengthAndKeepsItsOwn() throws IOException {
        Lease lease = acquire();
        long length = Files.size(lease.path());
        Journal journal = lease.beginSegment(1);
        journal.append(new Event.Dropped(1));
        journal.commit();
        lease.close();

        assertThat(LeaseRecord.read(lease.path()).journalBytes()).isEqualTo(Files.size(folder().segment(1, 1)));
        assertThat(lease.path()).hasSize(length);
    }

    @Test
    void aReaderWaitsForTheRestOfAnotherHostsSegment() throws Exception {
        try (JournalWriter writer = new JournalWriter(folder().segment(1, 1), () -> {})) {
            writer.append(new Event.Dropped(1));
            writer.commit();
            long length = Files.size(folder().segment(1, 1)) + 1;
            Files.write(
                    folder().claimFile(1),
                    new LeaseRecord(
                                    "n7",
                                    ForeignLease.ELSEWHERE,
                                    BatchJob.NONE,
                                    Duration.ZERO,
                                    Instant.now(),
                                    true,
                                    length,
                                    true,
                                    0,
                                    false)
                            .toBytes());
            List<Event> events = new ArrayList<>();

            // The second record becomes visible only once the first has been read, and the file seemed to end.
            new JournalReader(folder().segment(1, 1), event -> {
                        events.add(event);
                        CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS)
                                .execute(() -> {
                                    if (events.size() == 1) {
                                        writer.append(new Event.Dropped(2));
                                        writer.commit();
                                    }
                                });
                    })
                    .read(Segment.WHOLE);

            assertThat(events).containsExactly(new Event.Dropped(1), new Event.Dropped(2));
        }
    }
}
