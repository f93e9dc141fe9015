package taskfarm.workflow.submit;

/** Where a submission stands. The texts are raw. */
sealed interface Standing {
    /** A link is queued, or the batch system doesn't say where it is. */
    record Waiting(String id, String text) implements Standing {}

    /** A link runs; it has begun once its master has claimed the run folder. */
    record Started(String id, boolean begun) implements Standing {}

    /** The reason is empty where the run itself says it all. */
    record Over(int status, String reason) implements Standing {}
}
