package taskfarm.process;

/** The descriptors and native memory that an {@link AttemptRunner} opens for its first job and then reuses. */
record WorkerResources(
        OutputPipe pipe,
        JobPoller poller,
        JobFiles files,
        WorkerMark mark,
        JobStarter starter,
        ResourceUsage usage,
        ProcessTree tree) {
    private static final int JVM_DESCRIPTORS = 256;
    /** Must be called on the worker's thread, which gets a working directory of its own here. */
    static WorkerResources open(Supervisor supervisor, FileWait wait) throws StartFailure {
        DescriptorLimit.allow(JVM_DESCRIPTORS + Overhead.DESCRIPTORS_PER_WORKER * supervisor.runnerCount());
        OutputPipe pipe = null;
        JobPoller poller = null;
        try {
            pipe = new OutputPipe(supervisor.stderr());
            poller = new JobPoller(pipe.readEnd());
            JobFiles files = new JobFiles(pipe, wait);
            TimeSlice.shorten();
            WorkerMark mark = new WorkerMark(supervisor.id());
            JobStarter starter = new JobStarter(supervisor.environment(), mark, wait);
            ResourceUsage usage = new ResourceUsage();
            ProcessTree tree = new ProcessTree(supervisor.orphans(), mark, usage);
            return new WorkerResources(pipe, poller, files, mark, starter, usage, tree);
        } catch (StartFailure failure) {
            if (poller != null) {
                poller.close();
            }
            if (pipe != null) {
                pipe.close();
            }
            throw failure;
        }
    }

    void close() {
        poller.close();
        files.close();
        pipe.close();
        starter.close();
        usage.close();
        mark.close();
    }
}
