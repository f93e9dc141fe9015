/** Opening a run and looking into one: list, check, claim, follow and add. */
@NullMarked
package taskfarm.workflow.run;

import org.jspecify.annotations.NullMarked;
