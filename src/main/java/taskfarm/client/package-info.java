/** A run from outside: its phase, its state, and requests to its master. */
@NullMarked
package taskfarm.client;

import org.jspecify.annotations.NullMarked;
