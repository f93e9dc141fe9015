package taskfarm.master;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.Allocation;
import taskfarm.os.Notices;
import taskfarm.os.UserError;

/** The allocation's end or that of {@code --walltime}, whichever comes first; null for none. Asking takes a while. */
final class AllocationEnd {
    /** An end that is reckoned from the time left differs this much from one answer to the next. */
    private static final int ROUNDING_SECONDS = 2;

    private final @Nullable Allocation allocation;
    private final Notices notices;
    private @Nullable Instant stated;
    private Instant granted = Instant.MAX;

    AllocationEnd(@Nullable Allocation allocation, Notices notices) {
        this.allocation = allocation;
        this.notices = notices;
    }

    @Nullable
    Instant ask(@Nullable Instant walltimeEnd) {
        stated = walltimeEnd;
        try {
            granted = allocation == null ? granted : firstAnswer(allocation).orElse(granted);
        } catch (UserError unanswered) {
            if (stated == null) {
                notices.warn(String.valueOf(unanswered.getMessage()));
            }
        }
        return earlier();
    }

    @Nullable
    Instant askAgain() {
        try {
            move(allocation == null ? granted : allocation.end().orElse(granted));
        } catch (UserError unanswered) {
            // The last end stands.
        }
        return earlier();
    }

    private static Optional<Instant> firstAnswer(Allocation allocation) {
        Optional<Instant> answer;
        try {
            answer = allocation.end();
        } catch (UserError unanswered) {
            return Optional.of(allocation.endAtStart().orElseThrow(() -> unanswered));
        }
        return answer.or(allocation::endAtStart);
    }

    private void move(Instant end) {
        if (Math.abs(end.getEpochSecond() - granted.getEpochSecond()) > ROUNDING_SECONDS) {
            granted = end;
            notices.note(
                    end.equals(Instant.MAX)
                            ? "the allocation has no time limit any more"
                            : "the allocation now ends at " + end.truncatedTo(ChronoUnit.SECONDS));
        }
    }

    private @Nullable Instant earlier() {
        return granted.equals(Instant.MAX) || (stated != null && stated.isBefore(granted)) ? stated : granted;
    }
}
