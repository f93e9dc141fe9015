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
    private final Mark mark;
    private final Usage usage;
    /** Orphans that are someone else's, remembered so that a neighbour's daemon doesn't slow each short job. */
    private final Set<Integer> foreign = new HashSet<>();
    /** The members last seen, which stay members when they are orphaned, whatever became of their marks. */
    private Set<Integer> known = Set.of();

    private long started;
    private int leader;
    private boolean leaderReaped;
    private boolean hadOrphans;
    private int leftoverStatus;

    ProcessTree(Orphans orphans, Mark mark, Usage usage) {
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

    /** The members that are alive. Orphans that have ended are reaped on the way. */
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
        // An orphan that ends meanwhile hands on its children, so "none" holds only after a pass with nothing new.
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

    /** Notes the memory held now, and says whether that is more than a limit other than 0. */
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

    /** Gives up on members that KILL doesn't end, so that they are not laid to the next attempt. */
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
