/** The run folder: append, replay and lease. */
@NullMarked
package taskfarm.journal;

import org.jspecify.annotations.NullMarked;
