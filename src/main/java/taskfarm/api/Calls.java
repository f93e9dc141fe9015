package taskfarm.api;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The calls of one map or submit. */
final class Calls<R extends @Nullable Object> {
    final byte[] function;
    /** That of the caller's own classes. */
    final @Nullable ClassLoader loader;

    final boolean stopsAtError;
    private final List<Pending<R>> all;
    private final CountDownLatch ended = new CountDownLatch(1);
    private int doneBefore;

    Calls(byte[] function, @Nullable ClassLoader loader, boolean stopsAtError, List<Pending<R>> all) {
        this.function = function;
        this.loader = loader;
        this.stopsAtError = stopsAtError;
        this.all = all;
    }

    List<Pending<?>> left() {
        List<Pending<?>> left = new ArrayList<>(all);
        left.removeIf(Pending::isDone);
        return left;
    }

    /** While a run goes on, only cancelling makes it so. */
    synchronized boolean areDone() {
        while (doneBefore < all.size() && all.get(doneBefore).isDone()) {
            doneBefore++;
        }
        return doneBefore == all.size();
    }

    boolean anyFailed() {
        return all.stream().anyMatch(Pending::hasFailed);
    }

    void failRest(Throwable cause) {
        all.forEach(call -> call.fail(cause));
    }

    void cancelRest() {
        all.forEach(call -> call.cancel(true));
    }

    /** Nothing of theirs runs any more. */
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
        // The failure first: the calls that it stopped count as cancelled.
        for (Pending<R> call : all) {
            if (call.hasFailed()) {
                call.value();
            }
        }
        List<R> values = new ArrayList<>(all.size());
        for (Pending<R> call : all) {
            values.add(call.value());
        }
        return values;
    }
}
