/** Decisions, with no I/O, thread or clock. */
@NullMarked
package taskfarm.schedule;

import org.jspecify.annotations.NullMarked;
