/** Job, builds and parameter files into values; errors name the file and line. */
@NullMarked
package taskfarm.input;

import org.jspecify.annotations.NullMarked;
