package taskfarm.api;

import java.io.Serializable;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * One call that runs in another JVM. What it captures and its result must be serializable.
 *
 * @param <R> the result's type
 */
@FunctionalInterface
public interface RemoteCall<R extends @Nullable Object> extends Callable<R>, Serializable {}
