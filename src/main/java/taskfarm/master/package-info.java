/** Rank 0: it opens a run, finds its hosts, and steps it until it ends. */
@NullMarked
package taskfarm.master;

import org.jspecify.annotations.NullMarked;
