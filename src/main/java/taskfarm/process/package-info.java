/** This host: probing it, and starting, measuring and stopping process trees. */
@NullMarked
package taskfarm.process;

import org.jspecify.annotations.NullMarked;
