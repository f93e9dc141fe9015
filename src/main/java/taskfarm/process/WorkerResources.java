package taskfarm.process;

/** The descriptors and native memory that a runner takes at its first job and uses for all. */
record WorkerResources(
        StderrPipe pipe, Waker waker, JobFiles files, Mark mark, Starter starter, Usage usage, ProcessTree tree) {
    private static final int DESCRIPTORS_OF_THE_JVM = 256;
    /** On the worker's own thread, which this gives a working directory of its own. */
    static WorkerResources open(Supervisor supervisor, FileWait wait) throws StartFailure {
        DescriptorLimit.allow(DESCRIPTORS_OF_THE_JVM + Overhead.DESCRIPTORS_OF_A_WORKER * supervisor.shifts());
        StderrPipe pipe = null;
        Waker waker = null;
        try {
            pipe = new StderrPipe(supervisor.stderr());
            waker = new Waker(pipe.readEnd());
            JobFiles files = new JobFiles(pipe, wait);
            TimeSlice.shorten();
            Mark mark = new Mark(supervisor.id());
            Starter starter = new Starter(supervisor.environment(), mark, wait);
            Usage usage = new Usage();
            ProcessTree tree = new ProcessTree(supervisor.orphans(), mark, usage);
            return new WorkerResources(pipe, waker, files, mark, starter, usage, tree);
        } catch (StartFailure failure) {
            if (waker != null) {
                waker.close();
            }
            if (pipe != null) {
                pipe.close();
            }
            throw failure;
        }
    }

    void close() {
        waker.close();
        files.close();
        pipe.close();
        starter.close();
        usage.close();
        mark.close();
    }
}
