package taskfarm.journal;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Raw;

/** The appended lines that a live master will not take, as it tells {@code add}: one {@code FIRST LAST REASON} each. */
public final class RefusedLines {
    private final @Nullable Mailbox mailbox;

    public record Refusal(int first, int last, String reason) {}

    /** @param mailbox null for a run without a folder, which nobody can ask */
    public RefusedLines(@Nullable Mailbox mailbox) {
        this.mailbox = mailbox;
    }

    public synchronized void add(List<Refusal> refusals) {
        if (mailbox == null || refusals.isEmpty()) {
            return;
        }
        StringBuilder text = new StringBuilder();
        for (Refusal refusal : refusals) {
            text.append(refusal.first + " " + refusal.last + " " + refusal.reason.replace('\n', ' ') + "\n");
        }
        try {
            mailbox.addRefusals(Raw.bytes(text.toString()));
        } catch (IOException full) {
            // The run has warned, and add gives up by itself.
        }
    }

    /** The reason for the first refusal of any of these lines. */
    public Optional<String> find(int first, int last) throws IOException {
        return find(all(), first, last);
    }

    public static Optional<String> find(List<Refusal> refusals, int first, int last) {
        return refusals.stream()
                .filter(refusal -> refusal.first <= last && first <= refusal.last)
                .map(Refusal::reason)
                .findFirst();
    }

    public List<Refusal> all() throws IOException {
        String text = mailbox == null ? "" : Raw.of(mailbox.refusals());
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .map(line -> line.split(" ", 3))
                .filter(parts -> parts.length == 3 && parts[0].matches("\\d{1,10}") && parts[1].matches("\\d{1,10}"))
                .map(parts -> new Refusal((int) Long.parseLong(parts[0]), (int) Long.parseLong(parts[1]), parts[2]))
                .toList();
    }
}
