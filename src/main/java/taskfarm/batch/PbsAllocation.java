package taskfarm.batch;

import static taskfarm.batch.BatchVariables.count;
import static taskfarm.batch.BatchVariables.has;
import static taskfarm.batch.BatchVariables.text;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A job of OpenPBS, PBS Professional or Torque.
 *
 * @param nodeFile a name for each MPI process, whose index is what {@code pbsdsh -n} takes
 * @param attributes the server's record of the job; empty where it didn't answer
 */
record PbsAllocation(
        Map<String, String> environment, String thisHost, List<String> nodeFile, Map<String, String> attributes)
        implements Allocation {
    static Allocation read(Map<String, String> environment, String thisHost) {
        List<String> nodeFile = BatchVariables.lines(environment, "PBS_NODEFILE");
        String listing = new Tools(environment)
                .ask("qstat", "-f", text(environment, "PBS_JOBID"))
                .stdout();
        return new PbsAllocation(environment, thisHost, nodeFile, PbsStatus.attributes(listing));
    }

    @Override
    public String id() {
        return text(environment, "PBS_JOBID");
    }

    @Override
    public boolean requeued() {
        return BatchVariables.number(text(attributes, isTorque() ? "start_count" : "run_count")) > 1;
    }

    private boolean isTorque() {
        return has(environment, "PBS_NUM_PPN")
                || text(environment, "PBS_VERSION").startsWith("TORQUE");
    }

    /**
     * Torque lists a host for each CPU. OpenPBS lists it for each process, and only its server knows the CPUs of each
     * chunk; without its answer, NCPUS tells those of the first.
     */
    @Override
    public List<Grant> grants() {
        List<Grant> listed =
                Grants.merge(nodeFile.stream().map(host -> new Grant(host, 1)).toList());
        if (isTorque()) {
            return listed;
        }
        int firstChunk = count(environment, "NCPUS", 1);
        List<Grant> chunks = chunks();
        return listed.stream()
                .map(grant -> new Grant(
                        grant.host(),
                        Grants.find(chunks, grant.host()).map(Grant::cpus).orElse(Math.max(grant.cpus(), firstChunk))))
                .toList();
    }

    /** From the likes of {@code n1/0*4+n1/1*4+n2/0}. */
    private List<Grant> chunks() {
        List<Grant> chunks = new ArrayList<>();
        for (String chunk : text(attributes, "exec_host").split("\\+", -1)) {
            int star = chunk.indexOf('*');
            int cpus = star < 0 ? 1 : BatchVariables.number(chunk.substring(star + 1));
            if (chunk.indexOf('/') > 0 && cpus > 0) {
                chunks.add(new Grant(chunk.substring(0, chunk.indexOf('/')), cpus));
            }
        }
        return Grants.merge(chunks);
    }

    @Override
    public Optional<Grant> here() {
        return Grants.find(grants(), thisHost);
    }

    @Override
    public Optional<Instant> end() {
        Map<String, String> now = PbsStatus.attributes(
                new Tools(environment).with("TZ", "UTC").answer(Tools.GIVE_WALLTIME, "qstat", "-f", id()));
        return ClockTime.parse(text(now, "Resource_List.walltime"))
                .flatMap(limit ->
                        instant(text(now, isTorque() ? "start_time" : "stime")).map(start -> start.plus(limit)));
    }

    /** qstat prints times as C's ctime() does, in the zone that it is given; with some settings, as seconds. */
    private static Optional<Instant> instant(String time) {
        if (time.matches("[0-9]{9,11}( .*)?")) {
            return Optional.of(Instant.ofEpochSecond(Long.parseLong(time.split(" ", 2)[0])));
        }
        try {
            DateTimeFormatter ctime = DateTimeFormatter.ofPattern("EEE MMM d HH:mm:ss yyyy", Locale.US);
            return Optional.of(
                    LocalDateTime.parse(time.replace("  ", " "), ctime).toInstant(ZoneOffset.UTC));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    /** Neither launcher uses a shell. Only {@code pbs_tmrsh} returns the agent's status, and Torque lacks it. */
    @Override
    public AgentStart startAgents(
            List<Grant> hosts, List<String> command, Consumer<byte[]> stderr, BiConsumer<List<String>, String> gone) {
        Tools tools = new Tools(environment);
        boolean tmrsh = !isTorque() && tools.has("pbs_tmrsh");
        Launcher.Spelling spelling = (host, words) -> Launcher.concat(
                tmrsh
                        ? List.of("pbs_tmrsh", host)
                        : List.of("pbsdsh", "-n", Integer.toString(nodeFile.indexOf(host)), "--"),
                words);
        return new AgentStart(tools, stderr, gone).launch(() -> Launcher.forEach(hosts, command, spelling));
    }
}
