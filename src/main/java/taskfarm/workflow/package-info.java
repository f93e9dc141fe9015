/** What users do around a run: list, check, size and submit, map, add, sow and reap. */
@NullMarked
package taskfarm.workflow;

import org.jspecify.annotations.NullMarked;
