/** Stacks of Java calls and their results, as the files that the API and its workers share. */
@NullMarked
package taskfarm.workflow.call;

import org.jspecify.annotations.NullMarked;
