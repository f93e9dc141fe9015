package taskfarm.batch;

import static taskfarm.batch.BatchVariables.count;
import static taskfarm.batch.BatchVariables.has;
import static taskfarm.batch.BatchVariables.text;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.Raw;
import taskfarm.os.StderrSink;

/**
 * A Grid Engine job, with or without a parallel environment.
 *
 * @param jobDetails what {@code qstat -j} said of it
 */
record GridEngineAllocation(
        Map<String, String> environment, String thisHost, List<Grant> grants, ExternalCommand.Result jobDetails)
        implements Allocation {
    static Allocation read(Map<String, String> environment, String thisHost) {
        List<Grant> slots = has(environment, "PE_HOSTFILE")
                ? parallelHosts(environment)
                : List.of(new Grant(thisHost, count(environment, "NSLOTS", 1)));
        ExternalCommand.Result jobDetails = tools(environment).query("qstat", "-j", text(environment, "JOB_ID"));
        // Grid Engine kills a job whose processes on a host take more than this for each slot there.
        Matcher memory = Pattern.compile("(?m)^hard[ _]resource_list.*\\bh_vmem=([\\w.]+)")
                .matcher(jobDetails.stdout());
        long perSlot = memory.find() ? GridEngineNodes.bytes(memory.group(1)) : 0;
        List<Grant> grants = slots.stream()
                .map(host -> new Grant(host.host(), host.cpus(), host.cpus() * perSlot, 0))
                .toList();
        return new GridEngineAllocation(environment, thisHost, grants, jobDetails);
    }

    /** A host has a line for each queue that the job uses on it. */
    private static List<Grant> parallelHosts(Map<String, String> environment) {
        List<Grant> grants = new ArrayList<>();
        for (String line : BatchVariables.lines(environment, "PE_HOSTFILE")) {
            String[] fields = line.split("\\s+", -1);
            int slots = fields.length < 2 ? -1 : BatchVariables.number(fields[1]);
            if (slots < 1) {
                throw BatchVariables.unreadable(environment, "PE_HOSTFILE", "lines of HOST SLOTS, not '" + line + "'");
            }
            grants.add(new Grant(fields[0], slots));
        }
        return Grant.merge(grants);
    }

    @Override
    public String id() {
        String task = text(environment, "SGE_TASK_ID");
        return text(environment, "JOB_ID") + (BatchVariables.number(task) < 0 ? "" : "." + task);
    }

    @Override
    public String system() {
        return "sge";
    }

    @Override
    public boolean requeued() {
        return count(environment, "RESTARTED", 0) > 0;
    }

    @Override
    public Optional<Grant> here() {
        return Grant.find(grants, thisHost);
    }

    /**
     * The start time is that of the shepherd's configuration file, which is written as the job starts. Both the job and
     * its queue may have a time limit. A later change of either shows in qstat and qconf, but doesn't reach a running
     * job.
     */
    @Override
    public Optional<Instant> endAtStart() {
        try {
            Path config = Raw.path(text(environment, "SGE_JOB_SPOOL_DIR") + "/config");
            Instant start = Files.getLastModifiedTime(config).toInstant();
            String job = BatchTools.stdoutOrFail(jobDetails, "qstat", BatchTools.GIVE_WALLTIME);
            String queue = tools(environment)
                    .query("qconf", "-sq", text(environment, "QUEUE") + "@" + thisHost)
                    .stdout();
            return Pattern.compile("(?m)(?:^hard[ _]resource_list.*\\bh_rt=|^[hs]_rt\\s+)([0-9:]+)")
                    .matcher(job + "\n" + queue)
                    .results()
                    .flatMap(limit -> ClockTime.parse(limit.group(1)).stream())
                    .min(Duration::compareTo)
                    .map(start::plus);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** A job's PATH is the queue's, which need not lead to Grid Engine's own commands. */
    static BatchTools tools(Map<String, String> environment) {
        String path = text(environment, "PATH") + ":" + environment.getOrDefault("SGE_BINARY_PATH", "/usr/bin");
        return new BatchTools(environment).with("PATH", path);
    }

    @Override
    public AgentLaunchers startAgents(
            List<Grant> hosts, List<String> command, StderrSink stderr, AgentLaunchers.Listener onExit) {
        AgentLauncher.RemoteShell remoteShell = (host, words) -> AgentLauncher.concat(
                List.of("qrsh", "-inherit", "-nostdin", "-V", host), ShellWords.throughRemoteShell(words));
        return new AgentLaunchers(tools(environment), stderr, onExit)
                .launch(() -> AgentLauncher.perHost(hosts, command, remoteShell));
    }
}
