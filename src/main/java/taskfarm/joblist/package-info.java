/** Today's job file against what a run has recorded: which job each line is, and where its log goes. */
@NullMarked
package taskfarm.joblist;

import org.jspecify.annotations.NullMarked;
