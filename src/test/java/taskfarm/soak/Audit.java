package taskfarm.soak;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.soak.Workload.Spec;

/** Holds the jobs' own record against the journal. It reads plain events, and trusts nothing that interprets them. */
final class Audit {
    private record Key(int job, int attempt, String host) {
        static Key of(Attempt attempt) {
            return new Key(attempt.serial(), attempt.number(), attempt.host());
        }

        static Key of(Trace trace) {
            return new Key(trace.job(), trace.attempt(), trace.host());
        }
    }

    /** What the record has of one token. Its start and end are places in the record. */
    private static final class Execution {
        final StringBuilder printed = new StringBuilder();
        int start;
        int end = -1;
        int ranks;
    }

    enum Kind {
        LOST,
        FALSE_SUCCESS,
        UNRECORDED,
        /** It ran from a queue, and its master died before it heard of that. Only the number of these is limited. */
        UNSTORED,
        OVERLAP,
        REPEATED,
        /** The master withdrew a success, which it may do only where a batch system or a signal has reached the job. */
        REVOKED,
        /** It started before a prerequisite had ended, or its success is older than a prerequisite's. */
        EARLY,
        WRONG_RANKS,
        WRONG_LOG,
        /** A request was not carried out, or a job was cancelled without one. */
        DISOBEYED
    }

    record Breach(Kind kind, int job, String detail) {}

    private final List<Spec> specs;
    private final Map<Integer, List<Integer>> dependants = new HashMap<>();
    private final Set<Integer> mayBeStale = new HashSet<>();
    private final Map<Integer, Integer> redosLeft = new HashMap<>();
    private final Map<Integer, Integer> cancelsLeft = new HashMap<>();
    private final Set<Integer> cancelled = new HashSet<>();
    private final Set<Key> ordered = new HashSet<>();
    private final Map<Long, Key> noted = new HashMap<>();
    private final Map<Integer, Key> successes = new HashMap<>();
    private final Map<String, Execution> executions = new HashMap<>();
    private final Map<Key, Execution> stored = new HashMap<>();
    private final List<Breach> breaches = new ArrayList<>();

    private Audit(List<Spec> specs, Set<Integer> woken) {
        this.specs = specs;
        for (int job = 1; job <= specs.size(); job++) {
            for (int prerequisite : spec(job).prerequisites()) {
                dependants
                        .computeIfAbsent(prerequisite, none -> new ArrayList<>())
                        .add(job);
            }
            if (spec(job).inputs().stream().anyMatch(woken::contains)) {
                mayBeStale.add(job);
            }
        }
    }

    /**
     * @param log what {@code scheduler log} prints for all jobs
     * @param woken the jobs that woke on a host that had been given up. They may have written their files once more, so
     *     a resume may find each of their readers stale once
     */
    static List<Breach> of(List<Spec> specs, List<Event> journal, List<Trace> record, String log, Set<Integer> woken) {
        Audit audit = new Audit(specs, woken);
        audit.takeRequests(record);
        journal.forEach(audit::read);
        audit.requireNoneLeft(audit.redosLeft, "retry --redo");
        audit.requireNoneLeft(audit.cancelsLeft, "cancel");
        audit.follow(record);
        audit.checkSuccesses();
        audit.checkLog(log);
        return audit.breaches.stream().distinct().toList();
    }

    private void takeRequests(List<Trace> record) {
        Set<Integer> barred = new HashSet<>();
        for (Trace trace : record) {
            if (trace.kind() == Trace.Kind.REDO) {
                redosLeft.merge(trace.job(), 1, Integer::sum);
            } else if (trace.kind() == Trace.Kind.CANCEL) {
                cancelsLeft.merge(trace.job(), 1, Integer::sum);
                barred.add(trace.job());
            } else if (trace.kind() == Trace.Kind.RETRY) {
                barred.remove(trace.job());
            } else if (trace.kind() == Trace.Kind.START && barred.contains(trace.job())) {
                add(Kind.DISOBEYED, Key.of(trace), "started while the job was cancelled");
            }
        }
    }

    private void requireNoneLeft(Map<Integer, Integer> requests, String command) {
        requests.keySet()
                .forEach(job -> breaches.add(new Breach(Kind.DISOBEYED, job, "the journal lacks a " + command)));
    }

    /** Returns whether there was such a request left. */
    private static boolean useUp(Map<Integer, Integer> requests, int job) {
        boolean asked = requests.containsKey(job);
        requests.computeIfPresent(job, (same, left) -> left == 1 ? null : left - 1);
        return asked;
    }

    private void read(Event event) {
        if (event instanceof Event.Passed note) {
            noted.put(note.attempt().id(), Key.of(note.attempt()));
        } else if (event instanceof Event.Revoked revoked) {
            noted.remove(revoked.attemptId());
            if (successes.containsKey(revoked.serial())) {
                add(Kind.REVOKED, successes.get(revoked.serial()), "was withdrawn: " + revoked.reason());
                withdraw(revoked.serial());
            }
        } else if (event instanceof Event.Began) {
            ordered.addAll(noted.values());
            noted.values().forEach(key -> successes.put(key.job, key));
            noted.clear();
        } else if (event instanceof Event.Started started) {
            Key key = Key.of(started.attempt());
            ordered.add(key);
            if (successes.containsKey(key.job)) {
                add(Kind.REPEATED, key, "was ordered after a success");
            }
        } else if (event instanceof Event.Ended ended) {
            noted.remove(ended.attempt().id());
            if (ended.outcome().cause() == Cause.SUCCESS) {
                succeed(Key.of(ended.attempt()));
            }
        } else if (event instanceof Event.Cancelled request) {
            request.serials().forEachUpTo(specs.size(), this::cancel);
        } else if (event instanceof Event.Retried request) {
            request.serials().forEachUpTo(specs.size(), this::retry);
        } else if (event instanceof Event.Reopened reopened) {
            cancelled.remove(reopened.serial());
            if (successes.containsKey(reopened.serial()) && mayBeStale.remove(reopened.serial())) {
                withdraw(reopened.serial());
            }
        }
    }

    private void succeed(Key key) {
        successes.put(key.job, key);
        if (cancelled.contains(key.job)) {
            add(Kind.DISOBEYED, key, "succeeded while the job was cancelled");
        }
    }

    private void cancel(int job) {
        cancelled.add(job);
        if (!useUp(cancelsLeft, job)) {
            breaches.add(new Breach(Kind.DISOBEYED, job, "nobody asked to cancel it"));
        }
    }

    /** A success that nobody asked to redo goes on standing, so its next attempt is a repeat. */
    private void retry(int job) {
        cancelled.remove(job);
        if (successes.containsKey(job) && useUp(redosLeft, job)) {
            withdraw(job);
        }
    }

    /** The job and all that depend on it may run again, and have to. */
    private void withdraw(int job) {
        successes.remove(job);
        dependants.getOrDefault(job, List.of()).forEach(this::withdraw);
    }

    private void follow(List<Trace> record) {
        Map<List<Integer>, Integer> startsLeft = new HashMap<>();
        record.stream()
                .filter(trace -> trace.kind() == Trace.Kind.START)
                .forEach(trace -> startsLeft.merge(List.of(trace.job(), trace.attempt()), 1, Integer::sum));
        Map<Integer, String> latest = new HashMap<>();
        Set<Integer> everEnded = new HashSet<>();
        for (int at = 0; at < record.size(); at++) {
            Trace trace = record.get(at);
            if (trace.kind().isRequest()) {
                continue;
            }
            Key key = Key.of(trace);
            Execution execution = executions.computeIfAbsent(trace.token(), none -> new Execution());
            if (trace.kind() == Trace.Kind.START) {
                execution.start = at;
                latest.put(key.job, trace.token());
                start(key, execution, startsLeft.merge(List.of(key.job, key.attempt), -1, Integer::sum) == 0);
                if (!everEnded.containsAll(spec(key.job).prerequisites())) {
                    add(Kind.EARLY, key, "started before its prerequisites had ended");
                }
            } else if (trace.kind() == Trace.Kind.CLASH) {
                add(Kind.OVERLAP, key, "found a process of another attempt alive");
            } else if (!trace.token().equals(latest.get(key.job))) {
                add(Kind.OVERLAP, key, "went on after another attempt had started");
            }
            if (trace.kind() == Trace.Kind.END) {
                execution.end = at;
                everEnded.add(key.job);
            }
            execution.ranks += trace.kind() == Trace.Kind.RANK ? 1 : 0;
            execution.printed.append(trace.kind().isPrinted() ? trace.line() : "");
        }
    }

    private void start(Key key, Execution execution, boolean isLastOfItsNumber) {
        if (!isLastOfItsNumber) {
            add(Kind.UNSTORED, key, "ran again under the same number");
        } else if (!ordered.remove(key)) {
            add(Kind.UNRECORDED, key, "ran with no record of its start");
        }
        if (successOf(key.job) != null) {
            add(Kind.REPEATED, key, "started after the success");
        }
        if (isLastOfItsNumber) {
            stored.put(key, execution);
        }
    }

    /** The execution on which the job's last success stands, once it has reached its end; otherwise null. */
    private Execution successOf(int job) {
        Execution execution = stored.get(successes.get(job));
        return execution == null || execution.end < 0 ? null : execution;
    }

    private void checkSuccesses() {
        for (int job = 1; job <= specs.size(); job++) {
            Key key = successes.get(job);
            Execution success = successOf(job);
            if (key == null) {
                breaches.add(new Breach(Kind.LOST, job, "the journal has no success"));
            } else if (success == null) {
                add(Kind.FALSE_SUCCESS, key, "never reached its end");
            } else {
                if (success.ranks != spec(job).ranks()) {
                    add(Kind.WRONG_RANKS, key, "had " + success.ranks + " ranks");
                }
                for (int prerequisite : spec(job).prerequisites()) {
                    Execution before = successOf(prerequisite);
                    if (before != null && before.end > success.start) {
                        add(Kind.EARLY, key, "started before the success of job " + prerequisite + " had ended");
                    }
                }
            }
        }
    }

    /** Only a log in which each job's own lines are right is also checked as a whole, so a breach names its job. */
    private void checkLog(String log) {
        Map<String, String> byJob = log.lines()
                .collect(Collectors.groupingBy(
                        line -> line.replaceFirst("^\\S* (\\d+) .*", "$1"), Collectors.joining("\n", "", "\n")));
        StringBuilder whole = new StringBuilder();
        boolean allRight = true;
        for (int job = 1; job <= specs.size(); job++) {
            Execution success = successOf(job);
            String shown = byJob.getOrDefault(Integer.toString(job), "");
            whole.append(shown);
            if (success != null && !shown.contentEquals(success.printed)) {
                add(Kind.WRONG_LOG, successes.get(job), "wrote\n" + success.printed + "but its log is\n" + shown);
                allRight = false;
            }
        }
        if (allRight && !log.contentEquals(whole)) {
            breaches.add(new Breach(Kind.WRONG_LOG, 0, "the logs are out of order, or have other bytes among them"));
        }
    }

    private Spec spec(int job) {
        return specs.get(job - 1);
    }

    private void add(Kind kind, Key key, String what) {
        breaches.add(new Breach(kind, key.job, "attempt " + key.attempt + " on " + key.host + " " + what));
    }
}
