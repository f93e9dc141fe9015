/** What the rest needs of Linux and the JVM: bytes as text, paths, signals, threads and /proc. */
@NullMarked
package taskfarm.os;

import org.jspecify.annotations.NullMarked;
