/** One summary of a run, as lines, a bar, tables, JSON and HTML. */
@NullMarked
package taskfarm.report;

import org.jspecify.annotations.NullMarked;
