/** Starting a run here or through a batch system, sizing and chaining it, and watching it. */
@NullMarked
package taskfarm.workflow.submit;

import org.jspecify.annotations.NullMarked;
