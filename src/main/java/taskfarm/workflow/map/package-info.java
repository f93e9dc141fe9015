/** Parameter sweeps: a directory and a job for each combination, and the table of their answers. */
@NullMarked
package taskfarm.workflow.map;

import org.jspecify.annotations.NullMarked;
