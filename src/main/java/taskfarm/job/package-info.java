/** The immutable values that all other packages share. Users' text in them is {@link taskfarm.os.Raw raw}. */
@NullMarked
package taskfarm.job;

import org.jspecify.annotations.NullMarked;
