/** Sowing a run on another machine, and reaping what it wrote. */
@NullMarked
package taskfarm.workflow.remote;

import org.jspecify.annotations.NullMarked;
