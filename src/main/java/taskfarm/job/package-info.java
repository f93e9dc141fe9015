/** The immutable words that every other package speaks. Users' text in them is {@link taskfarm.job.Raw raw}. */
@NullMarked
package taskfarm.job;

import org.jspecify.annotations.NullMarked;
