package taskfarm.process;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import taskfarm.os.FarmError;
import taskfarm.os.ProcessStatus;

/**
 * The processes of one worker's current attempt: its leader, the orphans that are in the leader's group or bear the
 * worker's mark, and everything below those. Its worker and the sampler both use it.
 */
final class ProcessTree {
    private final Orphans orphans;
    private final WorkerMark mark;
    private final ResourceUsage usage;
    /** Orphans of other workers, remembered so that another job's daemon doesn't slow each short job. */
    private final Set<Integer> foreign = new HashSet<>();
    /** The processes seen last time. They still belong to the attempt once orphaned, even without their marks. */
    private Set<Integer> known = Set.of();

    private long started;
    private int leader;
    private boolean leaderReaped;
    private boolean hadOrphans;
    private int leftoverStatus;

    ProcessTree(Orphans orphans, WorkerMark mark, ResourceUsage usage) {
        this.orphans = orphans;
        this.mark = mark;
        this.usage = usage;
    }

    synchronized void begin(int pid, long nanoTime) {
        started = nanoTime;
        leader = pid;
        leaderReaped = false;
        hadOrphans = false;
        leftoverStatus = 0;
        known = Set.of();
        usage.reset();
    }

    synchronized long started() {
        return started;
    }

    synchronized int leader() {
        return leader;
    }

    /** The leader's wait status, or -1 while it runs. */
    synchronized int reapLeader() {
        int result = usage.reap(leader);
        if (result < 0) {
            throw new FarmError("the exit status of a job was lost: " + Libc.strerror(Libc.errno()));
        }
        leaderReaped = result == leader;
        return leaderReaped ? usage.status() : -1;
    }

    /** The attempt's live processes, parents first. Orphans that have ended are reaped on the way. */
    synchronized List<ProcessStatus> members() {
        List<Integer> adopted = orphans.list();
        if (leaderReaped && adopted.isEmpty()) {
            foreign.clear();
            return List.of();
        }
        hadOrphans |= !adopted.isEmpty();
        foreign.retainAll(new HashSet<>(adopted));
        List<ProcessStatus> members = new ArrayList<>();
        Set<Integer> seen = new HashSet<>();
        if (!leaderReaped) {
            addWithDescendants(leader, members, seen);
        }
        // An orphan that ends meanwhile leaves new orphans, so the tree is empty only after a pass that finds none.
        while (addOrphans(adopted, members, seen) && members.isEmpty()) {
            orphans.reapUnclaimed();
            adopted = orphans.list();
        }
        known = seen;
        return members;
    }

    /** False where nothing can have outlived the leader. */
    synchronized boolean hadOrphans() {
        return hadOrphans;
    }

    /** The wait status of the first process that outlived the leader and then failed; 0 for none. */
    synchronized int leftoverStatus() {
        return leftoverStatus;
    }

    /** The CPU time of these members and of all that have been reaped, in nanoseconds. */
    synchronized long cpuNanos(List<ProcessStatus> members) {
        long nanos = usage.cpu().toNanos();
        for (ProcessStatus member : members) {
            nanos += member.cpuNanos();
        }
        return nanos;
    }

    /** Sends the signal once to each member, and to what the leader's group has forked since they were listed. */
    synchronized void signalAll(int signal) {
        List<ProcessStatus> members = members();
        // Once the leader is reaped, its id is safe from reuse only while its group has members.
        boolean groupLives = !leaderReaped;
        for (ProcessStatus member : members) {
            groupLives |= member.group() == leader;
        }
        if (groupLives) {
            Libc.kill(-leader, signal);
        }
        for (ProcessStatus member : members) {
            if (member.group() != leader) {
                Libc.kill(member.pid(), signal);
            }
        }
    }

    /** Records the memory in use now, and returns whether it exceeds the limit. A limit of 0 means none. */
    synchronized boolean sampleExceeds(List<ProcessStatus> alive, long limitBytes) {
        List<ProcessStatus> members = withOwnMemory(alive);
        long totalKb = 0;
        long largestKb = 0;
        for (ProcessStatus member : members) {
            totalKb += member.residentKb();
            largestKb = Math.max(largestKb, member.peakKb());
        }
        boolean suspect = limitBytes > 0 && totalKb * 1024 > limitBytes;
        if (suspect || totalKb > largestKb + largestKb / 4) {
            totalKb = 0;
            for (ProcessStatus member : members) {
                totalKb += member.ownKb();
            }
        }
        usage.notePeak(Math.max(totalKb, largestKb));
        return suspect && totalKb * 1024 > limitBytes;
    }

    /** Disowns processes that survive KILL, so that they aren't attributed to the next attempt. */
    synchronized void abandon() {
        foreign.addAll(known);
    }

    private static List<ProcessStatus> withOwnMemory(List<ProcessStatus> parentsFirst) {
        Map<Integer, ProcessStatus> owners = new HashMap<>();
        for (ProcessStatus member : parentsFirst) {
            ProcessStatus parent = owners.get(member.parent());
            if (parent == null || !member.borrowsMemoryOf(parent)) {
                owners.put(member.pid(), member);
            }
        }
        return List.copyOf(owners.values());
    }

    private boolean addOrphans(List<Integer> adopted, List<ProcessStatus> members, Set<Integer> seen) {
        boolean anyNew = false;
        for (int pid : adopted) {
            if (foreign.contains(pid) || seen.contains(pid)) {
                continue;
            }
            anyNew = true;
            if (!owns(pid)) {
                foreign.add(pid);
                continue;
            }
            int reaped = usage.reap(pid);
            if (reaped == 0) {
                addWithDescendants(pid, members, seen);
            } else if (reaped == pid && leftoverStatus == 0 && leaderReaped && known.contains(pid)) {
                leftoverStatus = usage.status();
            }
        }
        return anyNew;
    }

    private boolean owns(int pid) {
        ProcessStatus process = ProcessStatus.of(pid);
        return process != null
                && orphans.mayBeOfAJob(process)
                && (process.group() == leader || known.contains(pid) || mark.isOn(pid));
    }

    private void addWithDescendants(int root, List<ProcessStatus> members, Set<Integer> seen) {
        Deque<Integer> waiting = new ArrayDeque<>(List.of(root));
        while (!waiting.isEmpty()) {
            int pid = waiting.remove();
            ProcessStatus process = ProcessStatus.of(pid);
            if (process != null && (pid == root || !process.hasEnded()) && seen.add(pid)) {
                members.add(process);
                waiting.addAll(orphans.childrenOf(process));
            }
        }
    }
}
