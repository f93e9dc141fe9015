package taskfarm.job;

/**
 * The batch job that a master runs in.
 *
 * @param system the backend that can be asked about it; empty where there is none
 * @param id as the job's own variables give it; empty outside a batch job
 * @param backendId the id to ask the backend for, which under SLURM may also name a cluster
 * @param starts how often the batch system has started it, this time included; 0 where it doesn't say
 */
public record BatchJob(String system, String id, String backendId, int starts) {
    public static final BatchJob NONE = new BatchJob("", "", 0);

    public BatchJob(String system, String id, int starts) {
        this(system, id, id, starts);
    }
}
