package taskfarm.journal;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.job.PackedLog;
import taskfarm.job.Ranges;

/** Values with every field set, and the given text wherever text goes. */
public record Samples(String text, long number) {
    public Instant time() {
        return Instant.ofEpochMilli(1_798_000_000_000L + count());
    }

    public int count() {
        return 1 + Math.floorMod(number, 100_000);
    }

    public Duration span() {
        return Duration.ofNanos(1000L * count());
    }

    Needs needs() {
        return new Needs(
                2,
                1L << 40,
                1,
                span(),
                span(),
                text,
                List.of("avx2"),
                "aarch64",
                3,
                List.of(text, ""),
                10,
                text,
                List.of(text),
                List.of(text, "*"),
                -3,
                List.of("A=" + text),
                6,
                250_000);
    }

    public Job job() {
        return new Job(count(), 9, "d" + text, text, List.of("", text), needs(), "p" + text, "c", 2);
    }

    public Attempt attempt() {
        return new Attempt(
                number,
                count(),
                2,
                3,
                text,
                "b" + text,
                4,
                5,
                List.of("GPU-1"),
                List.of(0, 7),
                true,
                time(),
                List.of(
                        new Attempt.Part("n1", 3, 2, List.of("GPU-1", "GPU-1"), List.of(0, 7)),
                        new Attempt.Part("n2", 9, 4, List.of(), List.of())));
    }

    public Outcome outcome() {
        return new Outcome(Cause.TIMEOUT, 0, 15, Duration.ZERO, span(), 0L, text, text, text, text)
                .loggedIn(new PackedLog(2, 1L << 40));
    }

    public Host host() {
        return new Host(
                text,
                8,
                List.of(List.of(0, 1), List.of()),
                List.of(),
                9,
                3,
                List.of("0"),
                "V",
                "x86_64",
                text,
                Set.of("a", "b"),
                1,
                time());
    }

    public CommandTemplate template() {
        List<Build> builds = List.of(Build.ofCommandLine(text, text), new Build("b", text, text, needs(), 1.6, 2));
        return new CommandTemplate(
                text,
                text,
                builds,
                List.of(text),
                CommandTemplate.Mode.SHELL,
                true,
                false,
                CommandTemplate.Stderr.MERGE,
                text,
                number,
                true,
                true,
                3);
    }

    List<Event> events() {
        return List.of(
                new Event.Began(time(), template(), text, text, text),
                new Event.Listed(job()),
                new Event.Listed(new Job(1, 1, "d", "", List.of(), Needs.NONE, "d", "c", 0)),
                new Event.Dropped(count()),
                new Event.Reopened(count()),
                new Event.Joined(time(), 1, host(), 2, 3, 4, true),
                new Event.Selected(Ranges.parse("1,3-9"), text),
                new Event.Cancelled(time(), Ranges.of(7)),
                new Event.Retried(time(), Ranges.parse("2-5")),
                new Event.Drained(time()),
                new Event.Joined(time(), 1, host(), 2, 3, 4, false, 90_000_000_001L, text, 5),
                new Event.TookOver(time(), text, text, Map.of(1, 20L, 3, 1L << 40)),
                new Event.Bookmarked(2, 1L << 33, count(), 4_000_000_000L),
                new Event.Discarded(count()),
                new Event.Passed(attempt(), outcome()),
                new Event.Finished(time(), 0, true),
                new Event.Started(attempt()),
                new Event.Ended(time(), attempt(), outcome(), Event.Verdict.RETRY),
                new Event.Ended(time(), attempt(), Outcome.of(Cause.SUCCESS, ""), Event.Verdict.FINAL),
                new Event.Revoked(count(), number, text),
                new Event.Refused(count(), text),
                new Event.Waiting(List.of(new Event.Wait(1, 2, text))),
                new Event.Left(time(), 1, text),
                new Event.Noted(time(), text),
                new Event.Finished(time(), 0));
    }
}
