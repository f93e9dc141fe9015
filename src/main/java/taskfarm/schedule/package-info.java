/**
 * Decides which job runs where, with no I/O, thread or clock of its own. {@code Planner} is the entry point. A job
 * passes {@code Admission}, waits in the {@code Backlog}, is chosen for a host by {@code JobPlacement} and is started
 * by the {@code Dispatcher}. {@code AttemptResults} handles its end, {@code LostHosts} the loss of its host, and
 * {@code Walltime} the end of the allocation.
 */
@NullMarked
package taskfarm.schedule;

import org.jspecify.annotations.NullMarked;
