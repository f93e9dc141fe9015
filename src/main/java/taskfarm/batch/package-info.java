/** SLURM, PBS, Grid Engine, LSF and ssh: read an allocation, start agents, submit, copy. */
@NullMarked
package taskfarm.batch;

import org.jspecify.annotations.NullMarked;
