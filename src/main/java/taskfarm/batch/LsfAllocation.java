package taskfarm.batch;

import static taskfarm.batch.BatchVariables.text;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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
        return new LsfAllocation(environment, thisHost, Grants.merge(grants));
    }

    @Override
    public String id() {
        int index = BatchVariables.number(text(environment, "LSB_JOBINDEX"));
        return text(environment, "LSB_JOBID") + (index > 0 ? "[" + index + "]" : "");
    }

    @Override
    public boolean requeued() {
        return text(environment, "LSB_RESTART").equals("Y");
    }

    @Override
    public Optional<Grant> here() {
        return Grants.find(grants, thisHost);
    }

    /** From the likes of {@code 75 second(s)|60.0}: the time used, and the limit in minutes. */
    @Override
    public Optional<Instant> end() {
        Instant asked = Instant.now();
        String answer = new Tools(environment)
                .ask("bjobs", "-noheader", "-o", "run_time runtimelimit delimiter='|'", id())
                .stdout();
        Matcher times = Pattern.compile("^\\s*(\\d{1,9}) second\\(s\\)\\s*\\|\\s*(\\d{1,9}(?:\\.\\d+)?)")
                .matcher(answer);
        if (!times.find()) {
            return Optional.empty();
        }
        long limit = (long) (Double.parseDouble(times.group(2)) * 60);
        return Optional.of(asked.plusSeconds(limit - Long.parseLong(times.group(1))));
    }

    @Override
    public AgentStart startAgents(
            List<Grant> hosts, List<String> command, Consumer<byte[]> stderr, BiConsumer<List<String>, String> gone) {
        Launcher.Spelling spelling =
                (host, words) -> Launcher.concat(List.of("blaunch", "-n", host), ShellWords.throughRemoteShell(words));
        return new AgentStart(new Tools(environment), stderr, gone)
                .launch(() -> Launcher.forEach(hosts, command, spelling));
    }
}
