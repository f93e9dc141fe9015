package taskfarm.sim;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import taskfarm.job.Event;
import taskfarm.joblist.StoredRun;
import taskfarm.journal.Claim;
import taskfarm.journal.EventCodec;
import taskfarm.journal.Journal;
import taskfarm.journal.Lease;
import taskfarm.journal.RecordWriter;
import taskfarm.master.ExpectedHosts;
import taskfarm.master.Master;
import taskfarm.master.RunObserver;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Platform;
import taskfarm.os.Raw;
import taskfarm.os.Signal;
import taskfarm.protocol.Message;
import taskfarm.schedule.Given;
import taskfarm.schedule.Planner;
import taskfarm.schedule.Policy;
import taskfarm.schedule.RunResult;
import taskfarm.state.RunState;

/**
 * The process of one real master of a {@link Submission}. Its journal stands in for a lease on NFS: what it commits stays
 * in its host's cache, and reaches the file in pieces at any later time, even after a takeover.
 */
final class MovingMaster implements Journal, RunObserver {
    final VirtualTime.Jvm jvm;
    final Allocation.Node node;
    Master master;
    RunState state;

    private final Allocation allocation;
    private final Submission submission;
    private final Cluster cluster;
    private final int number;
    private final RecordWriter uncommitted = new RecordWriter();
    private final List<MemoryLink> links = new ArrayList<>();
    private byte[] cached = {};
    private Instant confirmed;
    private String fault;
    private Integer status;

    MovingMaster(Allocation allocation, int number) {
        this.allocation = allocation;
        this.submission = allocation.submission;
        this.cluster = submission.cluster;
        this.node = allocation.nodes.get(0);
        this.number = number;
        this.jvm = cluster.time.newJvm();
        jvm.start("master", () -> exit(run()));
    }

    int awaitExit(Platform parent) {
        while (status == null) {
            parent.sleep(Duration.ofMillis(250));
        }
        return status;
    }

    void accept(MemoryLink link) {
        links.add(link);
        jvm.start("link-set-up", () -> master.attach(link, true));
    }

    void order(BiConsumer<Planner, Instant> order) {
        var unused = master.carryOut((planner, now) -> {
            order.accept(planner, now);
            return true;
        });
    }

    void terminate() {
        if (master == null) {
            exit(ExitStatus.ofSignal(Signal.TERM));
        } else {
            master.halt(Signal.TERM, true);
        }
    }

    void exit(int exitStatus) {
        if (status == null) {
            status = exitStatus;
            jvm.kill();
            links.forEach(MemoryLink::close);
            cluster.time.in(Duration.ofMillis(cluster.random.nextInt(5000)), this::writeBack);
        }
    }

    void powerOff() {
        writeBack(cluster.random.nextInt(cached.length + 1));
        cached = new byte[0];
        exit(ExitStatus.ofSignal(Signal.KILL));
    }

    void fillDisk() {
        fault = "the disk is full";
    }

    void writeBack() {
        writeBack(cached.length);
    }

    private int run() {
        jvm.sleep(Duration.ofMillis(300 + cluster.random.nextInt(500)));
        node.touchFiles(jvm);
        if (submission.masters.size() + 1 != number) {
            submission.outrun++;
            return ExitStatus.OK;
        }
        submission.masters.add(this);
        submission.write(number, Claim.Standing.HELD);
        confirmed = jvm.instant();
        jvm.start("lease", () -> {
            while (fault == null) {
                jvm.sleep(Lease.RENEWAL);
                renew();
            }
        });
        Policy policy = Given.policy(submission.policy + " in=" + allocation.position);
        RunResult result = open(policy).run();
        boolean finished = state.finished() != null && fault == null;
        if (finished && result.normal()) {
            submission.result = result;
        }
        sync();
        fault = "it has ended";
        submission.write(number, finished ? Claim.Standing.VACANT : Claim.Standing.HANDED_OVER);
        return finished ? ExitStatus.OK : result.status();
    }

    private Master open(Policy policy) {
        jvm.sleep(Duration.ofMillis(cluster.random.nextInt(300)));
        node.touchFiles(jvm);
        StoredRun stored = new StoredRun(submission.folder, 1, null, damage -> {});
        stored.read();
        state = stored.state();
        boolean takesOver = state.roster().bookmark() != null;
        Instant lastSeen = state.totals().lastEvent();
        boolean endedInOrder = state.finished() != null;
        // A master that freezes here has read a journal that others will have gone on with.
        jvm.sleep(Duration.ofMillis(cluster.random.nextInt(300)));
        cached = Raw.bytes("scheduler-journal 1\n");
        writeBack();
        Instant now = jvm.instant().truncatedTo(ChronoUnit.MILLIS);
        if (takesOver) {
            record(new Event.TookOver(now, "master", "" + allocation.position, stored.position()));
            record(state.began());
        } else {
            record(Given.began(now, List.of(Given.DEFAULT), "" + allocation.position));
            cluster.jobs.stream()
                    .filter(job -> state.find(job.serial()) == null)
                    .map(Event.Listed::new)
                    .forEach(this::record);
        }
        Message.Welcome terms = new Message.Welcome(
                state.began().template(), policy.grace(), true, Submission.HOST_TIMEOUT, null, "", "", 0, false, 0);
        ExpectedHosts none = new ExpectedHosts(0, List.of(), now, Duration.ZERO);
        master = new Master(state, Given.graph(state), policy, this, this, jvm, terms, none);
        master.handOverIfCutOff(() -> node.isCutOff);
        if (takesOver) {
            master.adopt(lastSeen, endedInOrder);
        } else {
            order((planner, time) -> planner.bookmark(new Event.Bookmarked(1, 0, 0, 0)));
        }
        return master;
    }

    private void renew() {
        Instant began = jvm.instant();
        node.touchFiles(jvm);
        if (fault == null) {
            submission.write(number, Claim.Standing.HELD);
        }
        node.touchFiles(jvm);
        if (submission.masters.size() > number) {
            fault = "another master took over";
        } else {
            confirmed = began;
        }
    }

    private void writeBack(int bytes) {
        try {
            if (bytes > 0) {
                Files.write(
                        submission.folder.segment(1, number),
                        Arrays.copyOf(cached, bytes),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.APPEND);
                cached = Arrays.copyOfRange(cached, bytes, cached.length);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void record(Event event) {
        append(event);
        state.apply(event);
    }

    private void throwFault() {
        if (fault != null) {
            throw new FarmError(fault);
        }
    }

    @Override
    public void append(Event event) {
        EventCodec.write(uncommitted, event);
    }

    @Override
    public void commit() {
        throwFault();
        if (uncommitted.size() > 0) {
            cached = Raw.bytes(Raw.of(cached) + Raw.of(uncommitted.take()));
            writeBack(cluster.random.nextInt(cached.length + 1));
        }
    }

    @Override
    public void store(Event event) {
        throw new AssertionError("no worker shares its process");
    }

    @Override
    public void sync() {
        node.touchFiles(jvm);
        writeBack();
    }

    @Override
    public void seal() {
        sync();
        renew();
        throwFault();
        state.running().forEach(cluster::order);
    }

    @Override
    public boolean wasHeldWithin(Duration time) {
        return fault == null && confirmed.plus(time).isAfter(jvm.instant());
    }

    @Override
    public void recorded(Event event) {}

    @Override
    public void running(long attemptId) {}

    @Override
    public void stepped() {}
}
