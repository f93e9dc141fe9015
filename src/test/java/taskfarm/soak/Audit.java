package taskfarm.soak;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;

/** Holds the jobs' own record against the journal. It reads plain events, and trusts nothing that interprets them. */
final class Audit {
    private record Key(int job, int attempt, String host) {
        static Key of(Attempt attempt) {
            return new Key(attempt.serial(), attempt.number(), attempt.host());
        }
    }

    enum Kind {
        LOST,
        FALSE_SUCCESS,
        UNRECORDED,
        /** It ran from a queue, and its master died before it heard of that. Only the number of these is limited. */
        UNSTORED,
        OVERLAP,
        REPEATED
    }

    record Breach(Kind kind, int job, String detail) {}

    private final Set<Key> ordered = new HashSet<>();
    private final Map<Long, Key> noted = new HashMap<>();
    private final Map<Integer, Key> successes = new HashMap<>();
    private final List<Breach> breaches = new ArrayList<>();

    private Audit() {}

    static List<Breach> of(int jobs, List<Event> journal, List<Trace> record) {
        Audit audit = new Audit();
        journal.forEach(audit::read);
        Set<Key> ended = audit.follow(record);
        for (int job = 1; job <= jobs; job++) {
            Key success = audit.successes.get(job);
            if (success == null) {
                audit.breaches.add(new Breach(Kind.LOST, job, "the journal has no success"));
            } else if (!ended.contains(success)) {
                audit.add(Kind.FALSE_SUCCESS, success, "never reached its end");
            }
        }
        return audit.breaches.stream().distinct().toList();
    }

    private void read(Event event) {
        if (event instanceof Event.Passed note) {
            noted.put(note.attempt().id(), Key.of(note.attempt()));
        } else if (event instanceof Event.Revoked revoked) {
            noted.remove(revoked.attemptId());
        } else if (event instanceof Event.Ended ended) {
            noted.remove(ended.attempt().id());
        } else if (event instanceof Event.Began) {
            ordered.addAll(noted.values());
            noted.values().forEach(key -> successes.put(key.job, key));
            noted.clear();
        }
        if (event instanceof Event.Started started) {
            Key key = Key.of(started.attempt());
            ordered.add(key);
            if (successes.containsKey(key.job)) {
                add(Kind.REPEATED, key, "was ordered after a success");
            }
        } else if (event instanceof Event.Ended ended && ended.outcome().cause() == Cause.SUCCESS) {
            successes.put(ended.attempt().serial(), Key.of(ended.attempt()));
        }
    }

    /** Returns the attempts that reached their end. */
    private Set<Key> follow(List<Trace> record) {
        Map<Integer, Key> latest = new HashMap<>();
        Set<Key> ended = new HashSet<>();
        Map<List<Integer>, Integer> startsLeft = new HashMap<>();
        record.stream()
                .filter(trace -> trace.kind() == Trace.Kind.START)
                .forEach(trace -> startsLeft.merge(List.of(trace.job(), trace.attempt()), 1, Integer::sum));
        Set<Integer> unstored = new HashSet<>();
        for (Trace trace : record) {
            Key key = new Key(trace.job(), trace.attempt(), trace.host());
            if (trace.kind() == Trace.Kind.START) {
                latest.put(key.job, key);
                unstored.remove(key.job);
                if (startsLeft.merge(List.of(key.job, key.attempt), -1, Integer::sum) > 0) {
                    unstored.add(key.job);
                    add(Kind.UNSTORED, key, "ran again under the same number");
                } else if (!ordered.remove(key)) {
                    add(Kind.UNRECORDED, key, "ran with no record of its start");
                }
                if (ended.contains(successes.get(key.job))) {
                    add(Kind.REPEATED, key, "started after the success");
                }
            } else if (trace.kind() == Trace.Kind.CLASH) {
                add(Kind.OVERLAP, key, "found a process of another attempt alive");
            } else if (!key.equals(latest.get(key.job))) {
                add(Kind.OVERLAP, key, "went on after another attempt had started");
            }
            if (trace.kind() == Trace.Kind.END && !unstored.contains(key.job)) {
                ended.add(key);
            }
        }
        return ended;
    }

    private void add(Kind kind, Key key, String what) {
        breaches.add(new Breach(kind, key.job, "attempt " + key.attempt + " on " + key.host + " " + what));
    }
}
