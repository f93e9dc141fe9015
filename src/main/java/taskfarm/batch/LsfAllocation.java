package taskfarm.batch;

import static taskfarm.batch.BatchVariables.text;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.StderrSink;

/** An LSF job. */
record LsfAllocation(Map<String, String> environment, String thisHost, List<Grant> grants) implements Allocation {
    static Allocation read(Map<String, String> environment, String thisHost) {
        String[] fields = text(environment, "LSB_MCPU_HOSTS").strip().split("\\s+", -1);
        List<Grant> grants = new ArrayList<>();
        for (int i = 0; i < fields.length; i += 2) {
            int slots = i + 1 < fields.length ? BatchVariables.number(fields[i + 1]) : -1;
            if (slots < 1) {
                throw BatchVariables.unreadable(environment, "LSB_MCPU_HOSTS", "pairs of HOST SLOTS");
            }
            grants.add(new Grant(fields[i], slots));
        }
        return new LsfAllocation(environment, thisHost, Grant.merge(grants));
    }

    @Override
    public String id() {
        int index = BatchVariables.number(text(environment, "LSB_JOBINDEX"));
        return text(environment, "LSB_JOBID") + (index > 0 ? "[" + index + "]" : "");
    }

    @Override
    public String system() {
        return "lsf";
    }

    /** Only a rerun after a host's failure is marked; {@code brequeue} leaves no sign. */
    @Override
    public boolean requeued() {
        return text(environment, "LSB_RESTART").equals("Y");
    }

    @Override
    public Optional<Grant> here() {
        return Grant.find(grants, thisHost);
    }

    @Override
    public boolean stopsJobsWithInt() {
        return true;
    }

    /**
     * From the time used and the limit: {@code 75 second(s)|60.0}, with the limit in minutes and perhaps a host's name
     * after it, or {@code 00:01:15|01:00:00} where LSB_HMS_TIME_FORMAT is set.
     */
    @Override
    public Optional<Instant> end() {
        Instant asked = Instant.now();
        String answer = new BatchTools(environment)
                .queryOrFail(
                        BatchTools.GIVE_WALLTIME,
                        "bjobs",
                        "-noheader",
                        "-o",
                        "run_time runtimelimit delimiter='|'",
                        id());
        Matcher times = Pattern.compile("^\\s*([\\d:]+)[^|]*\\|\\s*(?:(\\d+:[\\d:]+)|(\\d{1,9}(?:\\.\\d+)?))")
                .matcher(answer);
        if (!times.find()) {
            return Optional.empty();
        }
        Optional<Duration> limit = times.group(2) == null
                ? Optional.of(Duration.ofSeconds((long) (Double.parseDouble(times.group(3)) * 60)))
                : ClockTime.parse(times.group(2));
        return ClockTime.parse(times.group(1)).flatMap(used -> limit.map(asked.minus(used)::plus));
    }

    @Override
    public AgentLaunchers startAgents(
            List<Grant> hosts, List<String> command, StderrSink stderr, AgentLaunchers.Listener onExit) {
        AgentLauncher.RemoteShell remoteShell = (host, words) ->
                AgentLauncher.concat(List.of("blaunch", "-n", host), ShellWords.throughRemoteShell(words));
        // By default LSF ends the whole job when it loses one host or task.
        BatchTools tools = new BatchTools(environment)
                .with("LSB_DJOB_COMMFAIL_ACTION", environment.getOrDefault("LSB_DJOB_COMMFAIL_ACTION", "KILL_TASKS"))
                .with("LSB_DJOB_RTASK_GONE_ACTION", "IGNORE_TASKCRASH");
        return new AgentLaunchers(tools, stderr, onExit)
                .launch(() -> AgentLauncher.perHost(hosts, command, remoteShell));
    }
}
