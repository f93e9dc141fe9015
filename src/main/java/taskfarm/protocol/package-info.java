/** What the master, its agents and its clients say to each other, and the link that carries it. */
@NullMarked
package taskfarm.protocol;

import org.jspecify.annotations.NullMarked;
