package taskfarm.soak;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import taskfarm.cluster.TestCluster;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Running;
import taskfarm.job.Event;
import taskfarm.joblist.StoredRun;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.state.RunState;

/** The distribution on the test cluster, with one run folder and a limit on the time for everything. */
final class Site {
    static final List<String> HOSTS = List.of("n1", "n2", "n3", "n4");
    static final long SEED = Long.getLong("soak.seed", 1);

    final TestCluster cluster;
    final RunFolder folder;
    private final Farm farm;
    private final Instant deadline = Instant.now().plus(Duration.ofMinutes(Long.getLong("soak.minutes", 15)));
    private final List<Event> events = new ArrayList<>();
    private final Replay replay;
    private final StoredRun stored;

    Site(Farm farm, TestCluster cluster, Path runFolder) {
        this.farm = farm;
        this.cluster = cluster;
        this.folder = new RunFolder(runFolder.toString());
        this.replay = new Replay(folder, 1, events::add, damage -> {});
        this.stored = new StoredRun(folder, 1, null, damage -> {});
        farm.environment.putAll(cluster.variables());
    }

    /** Starts {@code scheduler WORDS} there; blanks separate the words. */
    Running start(String host, String words) {
        String line = "exec \"$0\" " + words + " --run-dir \"$1\"";
        return farm.startCommand(cluster.line(host, "bash", "-c", line, Farm.SCHEDULER, folder.name()));
    }

    /** The journal so far. */
    List<Event> events() {
        replay.read();
        return events;
    }

    /** What the journal so far adds up to. */
    RunState state() {
        stored.read();
        return stored.state();
    }

    /** The journal as a resume would read it, with whatever a superseded master added to its segment. */
    List<Event> replayAfresh() {
        List<Event> all = new ArrayList<>();
        Replay whole = new Replay(folder, 1, all::add, damage -> {});
        whole.read();
        whole.finish();
        return all;
    }

    long count(Class<? extends Event> kind) {
        return events().stream().filter(kind::isInstance).count();
    }

    void until(String what, Callable<Boolean> condition) {
        if (Instant.now().isAfter(deadline)) {
            throw new AssertionError("out of time before " + what + "; raise -Dsoak.minutes");
        }
        Farm.until(what, condition);
    }

    /** Signals the JVM, which is the only child of the command that entered its host. */
    static void signal(String name, Running command) {
        command.process().children().forEach(jvm -> Farm.kill(name, jvm.pid()));
    }

    /** The command that entered the host stops when its child does, so it needs waking too. */
    static void thaw(Running command) {
        signal("CONT", command);
        command.signal("CONT");
    }
}
