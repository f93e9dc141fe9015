package taskfarm.schedule;

import java.util.LinkedHashSet;
import taskfarm.state.JobRecord;
import org.jspecify.annotations.Nullable;
import java.util.LinkedHashMap;
import java.util.Set;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Comparator;
import java.util.Collections;
import taskfarm.job.Event;

/**
 * Chooses the hosts that {@code --release-idle} gives back. A host is kept unless all that is still to run fits into what is
 * free on the others now, or can't run on it. That covers the jobs that wait, those that wait for prerequisites, and the retries
 * that are to be expected, so a release never delays a job that is known.
 */
final class IdleHosts {
private static final long MILLIS_BETWEEN_LOOKS = 500;

/** A look takes time for each job that is held, so with many it is made more rarely. */
private static final int JOBS_FOR_A_MILLISECOND = 20;

private final Policy policy;
private final HostPool pool;
private final Backlog backlog;
private final Admission admission;
private final AttemptResults results;
private final Decisions decisions;
private final Set<HostState> unneeded = new LinkedHashSet<>();
private final Map<HostState, Resources> room = new LinkedHashMap<>();
private long nextLook;
private boolean hasAsked;
private boolean isAllowed;
private boolean isRefused;

IdleHosts(Policy policy, HostPool pool, Backlog backlog, Admission admission, AttemptResults results, Decisions decisions) {
this.policy = policy;
this.pool = pool;
this.backlog = backlog;
this.admission = admission;
this.results = results;
this.decisions = decisions;
}

/** Returns whether any host has been taken out of the pool. A refusal costs the run that host's agent, so one host is tried first. */
boolean release(boolean startsJobs, long now) {
if (!policy.releaseIdle() || now < nextLook || isRefused || (hasAsked && !isAllowed) || !admission.haveAllHostsReported()) {
return false;
}
nextLook = now + MILLIS_BETWEEN_LOOKS;
unneeded.clear();
pool.open().stream().filter(host -> host.canBeReleased && host.isIdle()).forEach(unneeded::add);
if (startsJobs && !unneeded.isEmpty()) {
keepWhatIsNeeded();
}
for (HostState host : unneeded) {
if (isAllowed || !hasAsked) {
hasAsked = true;
pool.close(host, now);
pool.remove(host);
decisions.release(host.id);
}
}
return !unneeded.isEmpty();
}

/** @param refusal empty where the batch system has taken the hosts back */
void answered(List<Integer> hostIds, String refusal, Instant now) {
if (refusal.isEmpty()) {
isAllowed = true;
hostIds.forEach(id -> decisions.record(new Event.Left(now, id, Event.Left.RELEASED)));
} else if (!isRefused) {
isRefused = true;
decisions.record(new Event.Noted(now, "--release-idle: the batch system takes no host back (" + refusal + "), so the run keeps its hosts"));
}
}

private void keepWhatIsNeeded() {
room.clear();
pool.open().stream().sorted(Comparator.comparing(unneeded::contains)).forEach(host -> room.put(host, host.free()));
for (JobQueue queue : backlog.queues()) {
keepFor(queue, queue.largestMemory(), queue.size(), null);
}
Map<String, Alike> toCome = new LinkedHashMap<>();
admission.toCome().forEach(record -> {
JobQueue queue = backlog.queueFor(record, "");
toCome.computeIfAbsent(queue.key, key -> new Alike(queue)).add(record);
});
for (Alike jobs : toCome.values()) {
keepFor(jobs.queue, jobs.largestMemory, jobs.count, null);
nextLook += jobs.count / JOBS_FOR_A_MILLISECOND;
}
keepForRetries();
}

/** A retry prefers another host, and one after running out of memory asks for twice as much. */
private void keepForRetries() {
double expected = 0;
for (HostState host : pool.open()) {
for (RunningAttempt running : host.running()) {
if (running.mpi != null || running.record().retries().charged() >= policy.retries() || unneeded.isEmpty()) {
continue;
}
JobQueue queue = running.candidate.queue();
long memory = running.candidate.waiting().memory;
if (queue.maxMemory(host) < 2 * memory) {
HostState largest = Collections.max(room.keySet(), Comparator.comparingLong(queue::maxMemory));
unneeded.remove(largest);
}
expected += results.failureRate();
if (expected > 0) {
expected--;
keepFor(queue, memory, 1, host);
}
}
}
}

private void keepFor(JobQueue queue, long memory, int jobs, @Nullable HostState notOn) {
int atOnce = Math.min(jobs, policy.limits().getOrDefault(queue.needs.name(), jobs));
for (Demand demand : queue.demands) {
if (unneeded.stream().anyMatch(host -> demand.memoryLeft(host, host.capacity()) >= 0)
&& !place(queue, demand, memory, atOnce, notOn)) {
unneeded.removeIf(host -> demand.memoryLeft(host, host.capacity()) >= 0);
}
}
}

/** Takes room for the jobs, on the hosts that are kept anyway first. Returns whether there is enough. */
private boolean place(JobQueue queue, Demand demand, long memory, int jobs, @Nullable HostState notOn) {
Resources each = demand.with(memory);
int ranks = Math.max(1, queue.needs.ranks());
long left = (long) jobs * ranks;
for (Map.Entry<HostState, Resources> entry : room.entrySet()) {
HostState host = entry.getKey();
int fitting = demand.accepts(host) && !host.equals(notOn) ? entry.getValue().holds(each) : 0;
// An MPI job isn't scattered, so it can count only on a gap that holds all of it, or on a whole host of its own allocation.
boolean isWhole = entry.getValue().workers() == host.capacity().workers();
int taken = (int) Math.min(left, ranks > 1 && pool.groups().size() > 1 ? 0 : isWhole && fitting < ranks ? fitting : fitting / ranks * ranks);
if (taken > 0) {
entry.setValue(entry.getValue().minus(fitting < ranks ? host.capacity() : each.times(taken)));
unneeded.remove(host);
left -= taken;
}
}
return left == 0;
}

/** Jobs that will share a queue. */
private static final class Alike {
final JobQueue queue;
int count;
long largestMemory;

Alike(JobQueue queue) {
this.queue = queue;
}

void add(JobRecord record) {
count++;
largestMemory = Math.max(largestMemory, record.job().needs().memory());
}
}
}
