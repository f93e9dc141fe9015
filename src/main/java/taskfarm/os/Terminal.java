package taskfarm.os;

/** The stderr of a process that runs jobs: the farm's own messages, and what the jobs write. */
public interface Terminal extends Notices {
    StderrSink stderr();
}
