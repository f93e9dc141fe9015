package taskfarm.process;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import taskfarm.os.FarmError;
import taskfarm.os.ProcFiles;
import taskfarm.os.Raw;
import taskfarm.os.Signal;

/** The process that kills a supervisor's jobs when the JVM dies or its lease runs out; see {@code guardian.sh}. */
final class Guardian {
    private static final String NAME = "scheduler-guardian";
    private static final int AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;
    private static final int MSG_DONTWAIT = 0x40;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int TICKS_IN_A_LEASE = 10;
    private static final Duration KILL_WAIT = Duration.ofSeconds(5);
    /** HUP, INT, QUIT, USR1, USR2 and TERM, which a batch system may send before the script can ignore them. */
    private static final long BLOCKED = 0x4a07;

    private final long supervisorId;
    private final String successor;
    private final String scratch;
    private final byte[] received = new byte[1];
    private int socket = -1;
    private int pid;
    private byte[] renewal = new byte[0];
    private volatile boolean armed;
    private volatile boolean expired;

    /** Doesn't wait for bash to start: a socket that closes meanwhile is still found closed. */
    Guardian(long supervisorId, String successor, String scratch) {
        this.scratch = scratch;
        this.supervisorId = supervisorId;
        this.successor = successor;
        this.armed = !successor.isEmpty();
        try {
            start();
        } catch (StartFailure failure) {
            throw new FarmError("the guardian of the jobs did not start: " + failure.getMessage(), failure);
        }
    }

    /** The claim files that this host's guardians are watching for. One appears when another master takes over. */
    static List<String> watchedSuccessors() {
        List<String> files = new ArrayList<>();
        for (int process : ProcFiles.numbered("/proc", "")) {
            List<String> words = ProcFiles.words(ProcFiles.read("/proc/" + process + "/cmdline"), "\0");
            if (words.size() == 9 && words.get(4).equals(NAME)) {
                files.add(words.get(8));
            }
        }
        return files;
    }

    synchronized void renew(Duration lease) {
        long tickMillis = Math.max(1, lease.toMillis() / TICKS_IN_A_LEASE);
        String thousandths = Long.toString(1000 + tickMillis % 1000).substring(1);
        renewal = Raw.bytes("tick " + tickMillis / 1000 + "." + thousandths + "\n");
        armed = true;
        replaceIfKilled();
        Libc.send(socket, renewal, renewal.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    }

    /** The guardian reports expiry before it kills anything, so no job dies of it while this is still false. */
    boolean leaseExpired() {
        if (armed && !expired) {
            replaceIfKilled();
        }
        return expired;
    }

    synchronized void replaceIfKilled() {
        if (socket < 0) {
            return;
        }
        long count = Libc.recv(socket, received, 1, MSG_DONTWAIT);
        if (count > 0) {
            expired = true;
        } else if (count == 0 || Libc.errno() != Libc.EAGAIN) {
            replace();
        }
    }

    /** Ends the guardian. With {@code killJobs}, it first kills any jobs that are left. */
    synchronized void release(boolean killJobs) {
        if (!killJobs && isRunning()) {
            Libc.kill(pid, Signal.KILL);
        }
        Libc.close(socket);
        socket = -1;
        long start = System.nanoTime();
        while (isRunning() && System.nanoTime() - start < KILL_WAIT.toNanos()) {
            LockSupport.parkNanos(killJobs ? 5_000_000 : 100_000);
        }
    }

    private boolean isRunning() {
        return Libc.wait4(pid, 0, Libc.WNOHANG, 0) == 0;
    }

    private void replace() {
        int dead = pid;
        int deadSocket = socket;
        try {
            start();
        } catch (StartFailure tryAgainLater) {
            return;
        }
        Libc.close(deadSocket);
        Libc.wait4(dead, 0, 0, 0);
        Libc.send(socket, renewal, renewal.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    }

    private void start() throws StartFailure {
        String path = "PATH=/usr/bin:/bin:" + Raw.fromText(Objects.requireNonNullElse(System.getenv("PATH"), "/bin"));
        try (NativeBlock block = new NativeBlock(16);
                Spawner spawner = Spawner.ofSessions(List.of(path, "LC_ALL=C"), BLOCKED)) {
            if (Libc.socketpair(AF_UNIX, SOCK_STREAM | Libc.O_CLOEXEC, 0, block.address()) != 0) {
                throw StartFailure.of("cannot make a socket pair", Libc.errno(), "allow local sockets");
            }
            int ours = block.bytes().getInt(0);
            int theirs = block.bytes().getInt(Integer.BYTES);
            int started = 0;
            try {
                started = spawn(spawner, theirs);
                pid = started;
                socket = ours;
            } finally {
                Libc.close(theirs);
                if (started == 0) {
                    Libc.close(ours);
                }
            }
        }
    }

    private int spawn(Spawner spawner, int connection) throws StartFailure {
        // With a socket as stdin, bash would take itself for a remote shell and read ~/.bashrc.
        List<String> argv = List.of(
                "/bin/bash",
                "--norc",
                "-c",
                "eval \"$GUARDIAN\"",
                NAME,
                Long.toString(supervisorId),
                Integer.toString(Libc.getpgrp()),
                Integer.toString(TICKS_IN_A_LEASE),
                successor);
        spawner.setCommand(argv, List.of("GUARDIAN=" + script(), "SCRATCH=" + scratch));
        // Any byte on the socket means that the lease has run out, so bash's own complaints must not go there.
        int started = spawner.spawn(spawner.prepare(connection, JobFiles.devNull(), JobFiles.devNull(), null));
        if (started < 0) {
            throw StartFailure.ofProgram(argv.get(0), -started);
        }
        return started;
    }

    private static String script() {
        try (InputStream in = Objects.requireNonNull(Guardian.class.getResourceAsStream("guardian.sh"))) {
            return Raw.of(in.readAllBytes());
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
