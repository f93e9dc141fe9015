package taskfarm.state;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.State;
import taskfarm.os.FileGlob;
import taskfarm.os.Folders;
import taskfarm.os.Glob;
import taskfarm.os.Hashes;
import taskfarm.os.PathNames;

/**
 * Which jobs wait for which, by {@code after=} and {@code input=}.
 *
 * <p>A job doesn't point at its prerequisites, but at one {@link Group} for each of those settings, which all jobs with
 * the same setting share. Half a million jobs after half a million others thus take a million edges. Each group counts how
 * far its members have come, so whether a job may start is known without looking at them.
 *
 * <p>Nothing is built until the first job that may wait is added, so a flat list costs only a reference for each job that
 * has a name or an {@code expect=}.
 */
public final class DependencyGraph {
    /** A success keeps three digests for each setting: of the setting, of its members' attempts, and of its files. */
    public static final int DIGESTS_PER_SETTING = 3;

    /** Names and absolute paths share one index, and this keeps them apart. */
    private static final String NAME = "=";

    private static final int MOST_FOLDERS = 16;

    /** A node's list of up to so many groups never changes, and so can be shared. A folder's maker may be in a million. */
    private static final int MOST_SHARED = 8;

    private static final Group[] NO_GROUPS = {};

    private final CommandTemplate template;
    private final List<Job> unbuilt = new ArrayList<>();
    private final List<Node> nodes = new ArrayList<>();
    private final TreeMap<String, Group> byKey = new TreeMap<>();
    private final Map<String, Group> byPattern = new HashMap<>();
    private final Map<String, List<Group>> patternsByStart = new HashMap<>();
    private final Map<String, List<Group>> readersUnder = new HashMap<>();
    private final Set<Integer> startLengths = new TreeSet<>();
    private @Nullable Node[] bySerial = {};
    private boolean active;

    /** How far a job has come, or the furthest behind of several. */
    public enum Progress {
        SUCCEEDED,
        PENDING,
        /** It will not succeed unless the user acts. */
        FAILED
    }

    /** A job that has a name, an {@code expect=} or prerequisites. */
    public static final class Node {
        public final Job job;

        /** One for each {@code after=}, then one for each {@code input=}. */
        Group[] waitsFor = NO_GROUPS;

        List<Group> memberOf = List.of();
        Progress progress = Progress.PENDING;
        long digest;
        long tail;
        int unvisited;

        private Node(Job job) {
            this.job = job;
        }

        public List<Group> waitsFor() {
            return Arrays.asList(waitsFor);
        }

        public List<Group> memberOf() {
            return memberOf;
        }

        public Progress progress() {
            return progress;
        }

        /** The group that holds it back most; null where it may start. */
        public @Nullable Group obstacle() {
            Group worst = null;
            for (Group group : waitsFor) {
                if (group.failed > 0) {
                    return group;
                }
                worst = worst == null && group.pending > 0 ? group : worst;
            }
            return worst;
        }

        /** As the setting at this index of {@link #waitsFor} is written. */
        public String setting(int index) {
            List<String> after = job.needs().after();
            return index < after.size()
                    ? "after=" + after.get(index)
                    : "input=" + job.needs().inputs().get(index - after.size());
        }
    }

    /** The jobs that one {@code after=} or {@code input=} matches, and the jobs that have that setting. */
    public static final class Group {
        final List<Node> members = new ArrayList<>(1);
        final List<Node> dependants = new ArrayList<>(0);
        int unvisited;
        long tail;
        private final @Nullable Predicate<String> pattern;

        /** A job that matches its own setting has a group to itself, of all the others. */
        private final @Nullable Node except;

        private @Nullable Node lastFound;
        private @Nullable Set<String> folders;
        private @Nullable Progress announced;
        private int pending;
        private int failed;
        private long digest;

        private Group(@Nullable Predicate<String> pattern, @Nullable Node except) {
            this.pattern = pattern;
            this.except = except;
        }

        public List<Node> members() {
            return members;
        }

        public List<Node> dependants() {
            return dependants;
        }

        public Progress progress() {
            return failed > 0 ? Progress.FAILED : pending > 0 ? Progress.PENDING : Progress.SUCCEEDED;
        }

        /** How many members have not succeeded. */
        public int unfinished() {
            return pending + failed;
        }

        /** A member that is as far behind as the group, which must not be empty. */
        public Node laggard() {
            Progress worst = progress();
            if (lastFound == null || lastFound.progress != worst) {
                lastFound = members.stream()
                        .filter(member -> member.progress == worst)
                        .findFirst()
                        .orElseThrow();
            }
            return lastFound;
        }

        /** Whether its progress may have changed since the last call. */
        public boolean takeNews() {
            Progress before = announced;
            announced = progress();
            return announced != before;
        }

        private void count(Node member, int change) {
            pending += member.progress == Progress.PENDING ? change : 0;
            failed += member.progress == Progress.FAILED ? change : 0;
            digest += change * member.digest;
        }
    }

    public DependencyGraph(CommandTemplate template) {
        this.template = template;
    }

    /** The graph of the listed jobs, with each one's progress. Any that has not succeeded counts as pending. */
    public static DependencyGraph of(RunState state, CommandTemplate template) {
        DependencyGraph graph = new DependencyGraph(template);
        if (state.hasHadPrerequisites()) {
            state.inFileOrder().forEach(record -> graph.add(record.job()));
            graph.takeSuccessesFrom(state);
        }
        return graph;
    }

    /** Whether this job could be in a graph. */
    public static boolean concerns(Job job) {
        Needs needs = job.needs();
        return needs.mayWait() || !needs.name().isEmpty() || !needs.expect().isEmpty();
    }

    /** Adds a job as pending. */
    public void add(Job job) {
        if (!concerns(job)) {
            return;
        }
        unbuilt.add(job);
        active |= job.needs().mayWait();
        if (active) {
            unbuilt.forEach(this::build);
            unbuilt.clear();
        }
    }

    /** Takes back a job that has just been added. */
    public void remove(Node node) {
        for (Group group : node.memberOf) {
            group.members.remove(group.members.lastIndexOf(node));
            group.count(node, -1);
            group.lastFound = null;
            group.announced = null;
        }
        for (Group group : node.waitsFor) {
            group.dependants.remove(group.dependants.lastIndexOf(node));
        }
        nodes.remove(nodes.lastIndexOf(node));
        bySerial[node.job.serial()] = null;
    }

    /** Whether any job may wait. Until then there are no nodes. */
    public boolean isActive() {
        return active;
    }

    /** In the order of adding. */
    public List<Node> nodes() {
        return nodes;
    }

    public @Nullable Node find(int serial) {
        return serial < bySerial.length ? bySerial[serial] : null;
    }

    /** The expected time of the longest chain of jobs that wait for this one, as {@link CriticalPath} last found it. */
    public long tailOf(int serial) {
        Node node = find(serial);
        return node == null ? 0 : node.tail;
    }

    /** The attempt counts only for a success. */
    public void setProgress(Node node, Progress progress, long attemptId) {
        long digest = progress == Progress.SUCCEEDED ? Hashes.of(0, attemptId) : 0;
        if (progress != node.progress || digest != node.digest) {
            countIn(node, -1);
            node.progress = progress;
            node.digest = digest;
            countIn(node, 1);
        }
    }

    public void takeSuccessesFrom(RunState state) {
        for (Node node : nodes) {
            JobRecord record = state.find(node.job.serial());
            if (record != null && record.state() == State.SUCCEEDED) {
                setProgress(node, Progress.SUCCEEDED, record.lastAttemptId());
            }
        }
    }

    /** What a success of this job depends on now, given a digest of the files of each {@code input=}. */
    public List<Long> digests(Node node, List<Long> ofFiles) {
        List<Long> digests = new ArrayList<>(DIGESTS_PER_SETTING * node.waitsFor.length);
        for (int i = 0; i < node.waitsFor.length; i++) {
            int input = i - node.job.needs().after().size();
            digests.add(Hashes.of(0, node.setting(i)));
            digests.add(node.waitsFor[i].digest);
            digests.add(input >= 0 && input < ofFiles.size() ? ofFiles.get(input) : 0);
        }
        return digests;
    }

    /** The first few folders in which the prerequisites of this job's {@code after=} work or write. */
    public List<String> foldersBefore(int serial) {
        Node node = find(serial);
        if (node == null || node.job.needs().after().isEmpty()) {
            return List.of();
        }
        Set<String> folders = new LinkedHashSet<>();
        for (int i = 0; i < node.job.needs().after().size(); i++) {
            Group group = node.waitsFor[i];
            if (group.folders == null) {
                group.folders = foldersOf(group.members);
            }
            folders.addAll(group.folders);
        }
        return List.copyOf(folders);
    }

    /** A job that reads this absolute name though no job writes it; null where there is none. */
    public @Nullable Node readerWithoutWriter(String file) {
        Group exact = byKey.get(file);
        if (exact != null && !exact.members.isEmpty()) {
            return null;
        }
        List<Group> groups = patternsMatching(file);
        if (exact != null) {
            groups.add(exact);
        }
        return groups.stream()
                .flatMap(group -> group.dependants.stream())
                .findFirst()
                .orElse(null);
    }

    /** Its {@code expect=} files, under the names by which the graph knows them. */
    public List<String> outputs(Job job) {
        return job.needs().expect().isEmpty()
                ? List.of()
                : invocation(job).outputs().stream().map(Folders::inRealFolder).toList();
    }

    public Invocation invocation(Job job) {
        return new Invocation(template, job);
    }

    private void build(Job job) {
        Node node = new Node(job);
        Node before = nodes.isEmpty() ? node : nodes.get(nodes.size() - 1);
        nodes.add(node);
        if (job.serial() >= bySerial.length) {
            bySerial = Arrays.copyOf(bySerial, job.serial() + job.serial() / 2 + 1);
        }
        bySerial[job.serial()] = node;
        Invocation invocation = invocation(job);
        List<String> keys = new ArrayList<>(outputs(job));
        if (!job.needs().name().isEmpty()) {
            keys.add(NAME + job.needs().name());
        }
        for (String key : keys) {
            join(exactly(key), node);
            patternsMatching(key).forEach(group -> join(group, node));
            readersUnder.getOrDefault(key, List.of()).forEach(group -> join(group, node));
        }
        List<Group> groups = new ArrayList<>();
        for (String glob : job.needs().after()) {
            groups.add(groupFor(
                    node,
                    keys,
                    NAME + glob,
                    NAME + Glob.literalStart(glob),
                    key -> Glob.matches(glob, key.substring(1))));
        }
        for (String input : invocation.inputs()) {
            groups.add(groupOfFiles(
                    node, keys, FileGlob.of(invocation.directory(), input).throughLinks()));
        }
        groups.forEach(group -> group.dependants.add(node));
        // Neighbours in a list tend to have the same groups.
        node.waitsFor = before.waitsFor().equals(groups) ? before.waitsFor : groups.toArray(NO_GROUPS);
        node.memberOf = node.memberOf.size() <= MOST_SHARED && node.memberOf.equals(before.memberOf)
                ? before.memberOf
                : node.memberOf;
    }

    /** A job whose {@code expect=} is a folder counts as writing all that is in it. */
    private Group groupOfFiles(Node node, List<String> ownKeys, FileGlob files) {
        if (files.isPlain() && ownKeys.contains(files.base())) {
            return new Group(null, node);
        }
        Group group = groupFor(node, ownKeys, files.key(), files.literalStart(), files::isMadeWith);
        if (group.dependants.isEmpty()) {
            for (String folder = files.isPlain() ? PathNames.parent(files.base()) : files.base();
                    folder.length() > 1;
                    folder = PathNames.parent(folder)) {
                readersUnder.computeIfAbsent(folder, none -> new ArrayList<>(1)).add(group);
                Group makers = byKey.get(folder);
                if (makers != null) {
                    makers.members.forEach(maker -> join(group, maker));
                }
            }
        }
        return group;
    }

    private Group groupFor(Node node, List<String> ownKeys, String id, String start, Predicate<String> pattern) {
        boolean matchesItself = false;
        for (String key : ownKeys) {
            matchesItself |= key.charAt(0) == start.charAt(0) && pattern.test(key);
        }
        if (!matchesItself && id.equals(start)) {
            return exactly(id);
        }
        // The first job that matches its own setting gets a group without itself. A second one makes a cycle with the
        // first anyway, so it takes the shared group and waits for itself.
        Group ofFirst = matchesItself ? byPattern.get("\0" + id) : null;
        boolean isFirst =
                matchesItself && (ofFirst == null || ofFirst.dependants.isEmpty() || node.equals(ofFirst.except));
        Group group = isFirst ? null : byPattern.get(id);
        if (group == null) {
            group = new Group(pattern, isFirst ? node : null);
            byPattern.put(isFirst ? "\0" + id : id, group);
            patternsByStart.computeIfAbsent(start, none -> new ArrayList<>(1)).add(group);
            startLengths.add(start.length());
            gather(group, start, pattern);
        }
        return group;
    }

    private void gather(Group group, String start, Predicate<String> pattern) {
        for (Map.Entry<String, Group> key :
                byKey.subMap(start, start + Character.MAX_VALUE).entrySet()) {
            if (pattern.test(key.getKey())) {
                key.getValue().members.forEach(member -> join(group, member));
            }
        }
    }

    private List<Group> patternsMatching(String key) {
        List<Group> groups = new ArrayList<>(0);
        for (int length : startLengths) {
            for (Group group : length > key.length()
                    ? List.<Group>of()
                    : patternsByStart.getOrDefault(key.substring(0, length), List.of())) {
                if (group.pattern != null && group.pattern.test(key)) {
                    groups.add(group);
                }
            }
        }
        return groups;
    }

    private Group exactly(String key) {
        return byKey.computeIfAbsent(key, none -> new Group(null, null));
    }

    private Set<String> foldersOf(List<Node> members) {
        Set<String> folders = new LinkedHashSet<>();
        for (int i = 0; i < Math.min(members.size(), 1000) && folders.size() < MOST_FOLDERS; i++) {
            Invocation invocation = invocation(members.get(i).job);
            folders.add(invocation.directory());
            invocation.outputs().forEach(file -> folders.add(PathNames.parent(file)));
        }
        return folders;
    }

    private static void join(Group group, Node node) {
        boolean isMember = node.memberOf.size() < group.members.size()
                ? node.memberOf.contains(group)
                : group.members.contains(node);
        if (isMember || node.equals(group.except)) {
            return;
        }
        group.members.add(node);
        group.count(node, 1);
        group.folders = null;
        List<Group> groups = node.memberOf.size() > MOST_SHARED ? node.memberOf : new ArrayList<>(node.memberOf);
        groups.add(group);
        node.memberOf = groups.size() > MOST_SHARED ? groups : List.copyOf(groups);
    }

    private static void countIn(Node node, int change) {
        for (Group group : node.memberOf) {
            group.count(node, change);
        }
    }
}
