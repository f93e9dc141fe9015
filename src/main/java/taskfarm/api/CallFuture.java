package taskfarm.api;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import taskfarm.workflow.call.StackFiles;

/**
 * The future of one call, which keeps the first outcome that it is given. The JDK's own futures can't throw a
 * {@link CallException}.
 */
final class CallFuture<R extends @Nullable Object> implements Future<R> {
    final int index;
    final StackFiles.Call call;
    private final CountDownLatch done = new CountDownLatch(1);
    private @Nullable Object value;
    private @Nullable Throwable failure;
    private boolean cancelled;

    CallFuture(int index, StackFiles.Call call) {
        this.index = index;
        this.call = call;
    }

    synchronized void succeed(@Nullable Object result) {
        if (!isDone()) {
            value = result;
            done.countDown();
        }
    }

    synchronized void fail(Throwable cause) {
        if (!isDone()) {
            failure = cause;
            done.countDown();
        }
    }

    synchronized boolean hasFailed() {
        return failure != null;
    }

    /** Must be called only once the call is done. */
    @SuppressWarnings({"unchecked", "NullAway"}) // Null only where the function returned that.
    synchronized R value() throws CallException {
        if (cancelled) {
            throw new CancellationException("call " + index + " was cancelled");
        }
        if (failure != null) {
            throw new CallException(index, failure);
        }
        return (R) value;
    }

    @Override
    public synchronized boolean cancel(boolean mayInterruptIfRunning) {
        if (isDone()) {
            return false;
        }
        cancelled = true;
        done.countDown();
        return true;
    }

    @Override
    public synchronized boolean isCancelled() {
        return cancelled;
    }

    @Override
    public boolean isDone() {
        return done.getCount() == 0;
    }

    @Override
    public R get() throws InterruptedException, CallException {
        if (!isDone()) {
            done.await();
        }
        return value();
    }

    @Override
    public R get(long timeout, TimeUnit unit) throws InterruptedException, CallException, TimeoutException {
        if (!isDone() && !done.await(timeout, unit)) {
            throw new TimeoutException("call " + index + " has not ended yet");
        }
        return value();
    }
}
