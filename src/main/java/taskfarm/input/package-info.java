/** Parses job, builds, host and parameter files. Errors name the file and line. */
@NullMarked
package taskfarm.input;

import org.jspecify.annotations.NullMarked;
