/** Commands and wiring; the only package that prints or exits. */
@NullMarked
package taskfarm.cli;

import org.jspecify.annotations.NullMarked;
