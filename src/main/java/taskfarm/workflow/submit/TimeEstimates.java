package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.LongStream;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.joblist.KnownJobs;
import taskfarm.joblist.RunConfig;
import taskfarm.os.Units;
import taskfarm.state.CriticalPath;
import taskfarm.state.DependencyGraph;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Estimates each job's run time. The sources, in order of preference, are its {@code time=}, its own last success, the
 * mean of other jobs' successes, and its timeout.
 */
final class TimeEstimates {
    private static final List<String> SOURCES =
            List.of("from time=", "as measured earlier", "from the mean of other jobs", "from timeout=");

    private final List<Job> jobs;
    private final long[] millis;
    private final int[] countBySource = new int[SOURCES.size()];
    private int unknown;

    /** @param earlier the run folder's latest generation */
    TimeEstimates(List<Job> jobs, RunState earlier) {
        this.jobs = jobs;
        this.millis = new long[jobs.size()];
        KnownJobs known = new KnownJobs(earlier, record -> false);
        long mean = jobs.isEmpty() ? -1 : mean(earlier, jobs.get(0).command());
        for (int i = 0; i < millis.length; i++) {
            Job job = jobs.get(i);
            JobRecord record = known.take(job);
            Outcome last = record == null ? null : record.outcome();
            Duration ran = last == null ? null : last.wall();
            boolean succeeded = record != null && record.state() == State.SUCCEEDED;
            millis[i] = estimate(job.needs(), ran == null ? -1 : ran.toMillis(), succeeded, mean);
        }
    }

    List<Job> jobs() {
        return jobs;
    }

    long millis(int index) {
        return millis[index];
    }

    /**
     * The time that no number of nodes can shorten: that of the longest chain of jobs that wait for each other, or of the
     * jobs of one {@code --limit}. It is 0 for a flat list.
     */
    long sequentialMillis(RunConfig config) {
        DependencyGraph graph = new DependencyGraph(config.template());
        jobs.forEach(graph::add);
        Map<String, Long> byName = new HashMap<>();
        Map<Integer, Long> bySerial = new HashMap<>();
        for (int i = 0; i < jobs.size(); i++) {
            Job job = jobs.get(i);
            Integer limit = config.policy().limits().get(job.needs().name());
            if (limit != null) {
                byName.merge(job.needs().name(), millis[i] / limit, Long::sum);
            }
            if (graph.find(job.serial()) != null) {
                bySerial.put(job.serial(), millis[i] + Workload.PER_JOB.toMillis());
            }
        }
        CriticalPath.measure(graph, job -> bySerial.getOrDefault(job.serial(), 0L));
        return LongStream.concat(
                        bySerial.entrySet().stream().mapToLong(job -> job.getValue() + graph.tailOf(job.getKey())),
                        byName.values().stream().mapToLong(Long::longValue))
                .max()
                .orElse(0);
    }

    /** The number of jobs without any estimate. */
    int unknown() {
        return unknown;
    }

    /** Such as {@code 3 from time=, 2 as measured earlier}. */
    String sources() {
        StringJoiner text = new StringJoiner(", ");
        for (int source = 0; source < countBySource.length; source++) {
            if (countBySource[source] > 0) {
                text.add(Units.count(countBySource[source], "job") + " " + SOURCES.get(source));
            }
        }
        return text.toString();
    }

    /** An attempt that didn't succeed shows only that the job takes at least so long. */
    private long estimate(Needs needs, long ran, boolean succeeded, long mean) {
        Duration time = needs.time();
        Duration timeout = needs.timeout();
        long most = timeout == null ? Long.MAX_VALUE : timeout.toMillis();
        long[] bySource = {
            time == null ? -1 : time.toMillis(),
            succeeded ? ran : -1,
            mean < 0 ? -1 : Math.max(mean, 2 * ran),
            timeout == null ? -1 : most
        };
        for (int source = 0; source < bySource.length; source++) {
            if (bySource[source] >= 0) {
                countBySource[source]++;
                return Math.min(bySource[source], most);
            }
        }
        unknown++;
        return 0;
    }

    /** The mean time of the successes with the same executable and arguments; -1 where there are none. */
    private static long mean(RunState earlier, String command) {
        long sum = 0;
        int count = 0;
        for (int serial = 1; serial <= earlier.lastSerial(); serial++) {
            JobRecord record = earlier.find(serial);
            if (record != null
                    && record.state() == State.SUCCEEDED
                    && record.job().command().equals(command)) {
                Outcome outcome = record.outcome();
                Duration wall = outcome == null ? null : outcome.wall();
                sum += wall == null ? 0 : wall.toMillis();
                count += wall == null ? 0 : 1;
            }
        }
        return count == 0 ? -1 : sum / count;
    }
}
