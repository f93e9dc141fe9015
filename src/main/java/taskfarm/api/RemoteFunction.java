package taskfarm.api;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A function that runs in another JVM. What it captures, its argument and its result must all be serializable.
 *
 * @param <T> the argument's type
 * @param <R> the result's type
 */
@FunctionalInterface
public interface RemoteFunction<T extends @Nullable Object, R extends @Nullable Object> extends Serializable {
    /**
     * Makes one call.
     *
     * @param argument a copy of one of the caller's arguments
     * @return the result, which may be null
     * @throws Exception which the caller gets as the cause of a {@link CallException}
     */
    R apply(T argument) throws Exception;
}
