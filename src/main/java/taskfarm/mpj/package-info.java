/** Links over MPJ Express; the only importer of {@code mpi.*}. */
@NullMarked
package taskfarm.mpj;

import org.jspecify.annotations.NullMarked;
