/** {@code convert}: a job array's batch script as a list of commands. */
@NullMarked
package taskfarm.workflow.convert;

import org.jspecify.annotations.NullMarked;
