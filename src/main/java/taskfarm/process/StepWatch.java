package taskfarm.process;

import java.time.Duration;
import java.util.List;
import taskfarm.os.ProcessStatus;

/** Notices an {@code srun} that waits for its step. It says so itself only after a minute or more, but it forks a helper as soon as it has one. */
final class StepWatch {
    private static final long PATIENCE = Duration.ofSeconds(2).toNanos();

    private int waiting;
    private long since;

    /** Whether the same {@code srun} has been without its helper for {@link #PATIENCE}. */
    boolean look(List<ProcessStatus> members, long ageNanos) {
        List<ProcessStatus> sruns =
                members.stream().filter(member -> member.name().equals("srun")).toList();
        int pid = sruns.stream()
                .filter(one ->
                        sruns.stream().noneMatch(other -> other.parent() == one.pid() || one.parent() == other.pid()))
                .mapToInt(ProcessStatus::pid)
                .findFirst()
                .orElse(0);
        since = pid == waiting ? since : ageNanos;
        waiting = pid;
        return pid != 0 && ageNanos - since >= PATIENCE;
    }
}
