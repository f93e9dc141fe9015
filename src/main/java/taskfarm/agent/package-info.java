/** One host's workers, which run what the master sends. */
@NullMarked
package taskfarm.agent;

import org.jspecify.annotations.NullMarked;
