/** Compares the job file with what a run has recorded: which job each line is, and where its log goes. */
@NullMarked
package taskfarm.joblist;

import org.jspecify.annotations.NullMarked;
