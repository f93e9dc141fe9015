/** Runs Java functions as jobs: here, through a batch system or on a remote cluster. Start at {@link TaskFarm}. */
@NullMarked
package taskfarm.api;

import org.jspecify.annotations.NullMarked;
