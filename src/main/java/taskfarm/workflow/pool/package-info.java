/** Adds lines or hosts to a live run. */
@NullMarked
package taskfarm.workflow.pool;

import org.jspecify.annotations.NullMarked;
