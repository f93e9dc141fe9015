/** What the events of a run say about its jobs, attempts and hosts. */
@NullMarked
package taskfarm.state;

import org.jspecify.annotations.NullMarked;
