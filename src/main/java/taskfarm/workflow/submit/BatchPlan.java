package taskfarm.workflow.submit;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import taskfarm.batch.Backend;
import taskfarm.batch.Grant;
import taskfarm.batch.NodeKind;
import taskfarm.batch.RankFit;
import taskfarm.job.Job;
import taskfarm.joblist.RunConfig;
import taskfarm.joblist.StoredRun;
import taskfarm.journal.RunFolder;
import taskfarm.os.Notices;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.state.RunState;
import taskfarm.workflow.submit.Sizing.Size;

/** What to ask the batch system for: the user's choices, completed from the jobs' needs. */
record BatchPlan(Size size, List<String> directives) {
    /** Patterns for the directives, of any system, that set the allocation's shape or its time. */
    private static final String SHAPE =
            "--ntasks|--nodes|--cpus-per|-n[\\s\\d]|-pe\\s|-nnodes|(-l)?(select|nodes|procs)=";

    private static final String TIME = "--time[=\\s]|-W\\s+\\d|(-l)?(walltime|h_rt)=";

    /** These apply only to SLURM. Elsewhere -N, -c and -t give a job's name, a checkpoint and an array. */
    private static final String SLURM_SHAPE = "|-[Nc][\\s\\d]";

    private static final String SLURM_TIME = "|-t[\\s\\d]";

    /** @param workers the limit that {@code -j} sets, or 0 */
    static BatchPlan of(
            Backend backend, BatchSettings given, RunConfig config, List<Job> jobs, int workers, Notices notices) {
        Size asGiven = new Size(Math.max(1, given.nodes()), 0, given.walltime());
        if (backend.name().equals("local")) {
            return new BatchPlan(asGiven, given.directives());
        }
        boolean shaped = directivesGiveShape(backend, given);
        boolean timed = directivesGiveTime(backend, given);
        boolean hasNodes = given.nodes() > 0
                || shaped
                || (given.allocations() > 0 && (timed || config.policy().stay()));
        boolean hasTime = !given.walltime().isZero() || timed;
        if (hasNodes && hasTime) {
            boolean hasMpiJobs =
                    !shaped && jobs.stream().anyMatch(job -> job.needs().ranks() > 1);
            List<NodeKind> kinds = hasMpiJobs ? backend.nodes(given.queue()) : List.of();
            requireRoomForRanks(jobs, kinds, shaped ? given.nodes() : asGiven.nodes(), workers, config);
            return new BatchPlan(
                    asGiven,
                    withGpus(
                            backend,
                            given,
                            jobs,
                            kinds.stream()
                                    .mapToInt(NodeKind::gpus)
                                    .filter(gpus -> gpus > 0)
                                    .min()
                                    .orElse(0)));
        }
        if (shaped || timed || config.policy().stay()) {
            throw new UserError("the size can't be worked out "
                    + (config.policy().stay() ? "for --stay" : "where a --batch-option gives part of it") + "; give "
                    + (hasNodes ? "--walltime" : hasTime ? "--nodes" : "--nodes and --walltime") + " too");
        }
        if (jobs.isEmpty()) {
            Duration walltime = hasTime ? given.walltime() : Duration.ofMinutes(2);
            notices.note("sizing: every job has succeeded, so one CPU will do to record that");
            return new BatchPlan(new Size(asGiven.nodes(), 1, walltime), given.directives());
        }
        List<NodeKind> kinds = backend.nodes(given.queue());
        if (kinds.isEmpty()) {
            throw new UserError(backend.name() + " doesn't say what nodes "
                    + (given.queue().isEmpty() ? "its default queue has; name a" : "`" + given.queue() + "` has; check")
                    + " --queue, or give both --nodes and --walltime; --backend local runs on this host");
        }
        NodeKind node = Sizing.usualNode(kinds, jobs, config.paths().jobFile());
        requireRoomForRanks(jobs, kinds, given.nodes(), workers, config);
        TimeEstimates estimates =
                new TimeEstimates(jobs, latestGeneration(config.paths().requiredFolder()));
        Size size = new Sizing(
                        estimates,
                        given,
                        node,
                        workers,
                        estimates.unknown() > 0 ? 0 : estimates.sequentialMillis(config),
                        config.policy().grace(),
                        notices)
                .size();
        return new BatchPlan(size, withGpus(backend, given, jobs, node.gpus()));
    }

    /** @param nodes 0 for as many as the queue has */
    private static void requireRoomForRanks(
            List<Job> jobs, List<NodeKind> kinds, int nodes, int workers, RunConfig config) {
        List<Grant> all = new ArrayList<>();
        for (NodeKind kind : kinds) {
            all.addAll(Collections.nCopies(
                    kind.count() > 0 ? kind.count() : Math.max(nodes, 1),
                    new Grant("node", nodes == 0 && kind.count() == 0 ? 0 : kind.cpus(), kind.memory(), kind.gpus())));
        }
        all.sort(Comparator.comparingInt(Grant::cpus).reversed());
        List<Grant> hosts = nodes == 0 ? all : all.subList(0, Math.min(nodes, all.size()));
        for (Job job : jobs) {
            String why = job.needs().ranks() == 0 || hosts.isEmpty() ? "" : RankFit.whyNot(job.needs(), hosts);
            why = why.isEmpty() && workers > 0 && job.needs().ranks() > workers
                    ? "it has more ranks than -j allows workers"
                    : why;
            if (!why.isEmpty()) {
                throw new UserError(config.paths().jobFile() + ":" + job.line() + ": this job would never start: " + why
                        + "; ask for more, or choose another --queue");
            }
        }
    }

    /** The most that a run of {@code --allocations} can spend, as a sentence. */
    String bound(Backend backend, BatchSettings given) {
        String counts =
                "up to " + Units.count(given.lanes(), "allocation") + " at once, and " + given.batchJobs() + " in all";
        if (size.walltime().isZero() || directivesGiveTime(backend, given)) {
            return counts;
        } else if (directivesGiveShape(backend, given)) {
            return counts + ", each for " + Units.duration(size.walltime());
        }
        double hours = given.batchJobs() * size.nodes() * (size.walltime().toSeconds() / 3600.0);
        return counts + ", each of " + Units.count(size.nodes(), "node") + " for " + Units.duration(size.walltime())
                + ": at most "
                + BigDecimal.valueOf(hours)
                        .setScale(2, RoundingMode.UP)
                        .stripTrailingZeros()
                        .toPlainString() + " node-hours";
    }

    private static boolean directivesGiveShape(Backend backend, BatchSettings given) {
        return given.mentions(SHAPE + (isSlurm(backend) ? SLURM_SHAPE : ""));
    }

    static boolean directivesGiveTime(Backend backend, BatchSettings given) {
        return given.mentions(TIME + (isSlurm(backend) ? SLURM_TIME : ""));
    }

    private static boolean isSlurm(Backend backend) {
        return backend.name().equals("slurm");
    }

    /** Adds {@code --gres} for SLURM. The other backends ask for GPUs as part of a node, or warn that they can't. */
    private static List<String> withGpus(Backend backend, BatchSettings given, List<Job> jobs, int gpusOfNode) {
        int most = jobs.stream().mapToInt(job -> job.needs().gpus()).max().orElse(0);
        if (most == 0 || !isSlurm(backend) || given.mentions(".*(gpu|gres)|-G")) {
            return given.directives();
        }
        List<String> directives = new ArrayList<>(given.directives());
        directives.add(0, "--gres=gpu:" + Math.max(most, gpusOfNode));
        return directives;
    }

    static RunState latestGeneration(RunFolder folder) {
        StoredRun stored = new StoredRun(folder, folder.latestGeneration(), null, warning -> {});
        stored.read();
        return stored.state();
    }
}
