package taskfarm.api;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The calls of one map or submit. */
final class CallGroup<R extends @Nullable Object> {
    final byte[] function;
    /** The loader of the caller's own classes. */
    final @Nullable ClassLoader loader;

    final boolean stopsAtError;
    private final List<CallFuture<R>> all;
    private final CountDownLatch ended = new CountDownLatch(1);
    private int doneBefore;

    CallGroup(byte[] function, @Nullable ClassLoader loader, boolean stopsAtError, List<CallFuture<R>> all) {
        this.function = function;
        this.loader = loader;
        this.stopsAtError = stopsAtError;
        this.all = all;
    }

    List<CallFuture<?>> unfinished() {
        List<CallFuture<?>> left = new ArrayList<>(all);
        left.removeIf(CallFuture::isDone);
        return left;
    }

    /** Whether all calls are done. Outcomes arrive after a run, so during one this means that they were cancelled. */
    synchronized boolean areDone() {
        while (doneBefore < all.size() && all.get(doneBefore).isDone()) {
            doneBefore++;
        }
        return doneBefore == all.size();
    }

    boolean anyFailed() {
        return all.stream().anyMatch(CallFuture::hasFailed);
    }

    void failRest(Throwable cause) {
        all.forEach(call -> call.fail(cause));
    }

    void cancelRest() {
        all.forEach(call -> call.cancel(true));
    }

    /** Marks that none of the calls runs any more, and wakes the thread that waits for them. */
    void end() {
        cancelRest();
        ended.countDown();
    }

    void await() throws InterruptedException {
        try {
            ended.await();
        } catch (InterruptedException e) {
            cancelRest();
            throw e;
        }
    }

    List<Future<R>> futures() {
        return Collections.unmodifiableList(all);
    }

    List<R> values() throws CallException {
        // A failure is thrown first, since the calls that it stopped count as cancelled.
        for (CallFuture<R> call : all) {
            if (call.hasFailed()) {
                call.value();
            }
        }
        List<R> values = new ArrayList<>(all.size());
        for (CallFuture<R> call : all) {
            values.add(call.value());
        }
        return values;
    }
}
