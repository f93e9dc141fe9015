package taskfarm.client;

import org.jspecify.annotations.Nullable;

/**
 * What is known of a run beyond its journal.
 *
 * @param id the batch job that is waited for; empty once the submission is over
 * @param text one raw sentence
 * @param unlistedJobs those that were submitted, where no journal lists them yet
 * @param status the exit status of a submission that is over
 */
public record BatchNews(
        String id, String text, int unlistedJobs, @Nullable Integer status) {}
