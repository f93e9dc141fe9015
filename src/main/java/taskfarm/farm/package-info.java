/** The master's and the agents' loops, and the messages between them. */
@NullMarked
package taskfarm.farm;

import org.jspecify.annotations.NullMarked;
