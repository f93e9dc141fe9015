package taskfarm.sim;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.Semaphore;
import taskfarm.os.Platform;
import taskfarm.os.Threads;
import taskfarm.schedule.Given;

/**
 * Runs real threads one at a time on a fake clock. A thread runs until it parks, and the clock then jumps to whatever is
 * due next, so a seed fixes the whole course of events. The thread that makes this is its first thread.
 */
final class VirtualTime implements AutoCloseable {
    private static final int MOST_JITTER_NANOS = 200_000;

    private final PriorityQueue<Due> agenda =
            new PriorityQueue<>(Comparator.comparingLong(Due::nanos).thenComparingLong(Due::order));
    private final Map<Thread, Fiber> fibers = new HashMap<>();
    private final Random random;
    private final Fiber first;
    private Fiber current;
    private long nanos;
    private long order;
    private boolean closed;
    private Throwable failure;

    /** Either an action to run or a thread to wake. */
    private record Due(long nanos, long order, Runnable action, Fiber fiber, long turn) {}

    VirtualTime(Random random) {
        this.random = random;
        first = new Fiber(new Jvm());
        current = first;
        fibers.put(Thread.currentThread(), first);
    }

    Instant now() {
        return Given.EPOCH.plusNanos(nanos);
    }

    /** The action must not wait. */
    void in(Duration delay, Runnable action) {
        agenda.add(new Due(nanos + delay.toNanos(), order++, action, null, 0));
    }

    Jvm newJvm() {
        return new Jvm();
    }

    /** Lets the other threads run meanwhile, and throws what any of them throws. */
    void sleep(Duration time) {
        first.jvm.sleep(time);
    }

    @Override
    public void close() {
        closed = true;
        fibers.forEach((thread, fiber) -> {
            if (fiber != first) {
                fiber.baton.release();
                Threads.await(thread, Duration.ofMinutes(1));
            }
        });
    }

    private void wake(Fiber fiber, long delay) {
        agenda.add(new Due(nanos + delay + random.nextInt(MOST_JITTER_NANOS), order++, null, fiber, fiber.turn));
    }

    private Fiber next() {
        while (failure == null) {
            Due due = agenda.remove();
            nanos = Math.max(nanos, due.nanos());
            Fiber fiber = due.fiber();
            if (fiber == null) {
                guarded(due.action());
            } else if (due.turn() == fiber.turn && fiber.jvm.frozen) {
                fiber.jvm.overdue.add(fiber);
            } else if (due.turn() == fiber.turn && !fiber.jvm.dead) {
                return fiber;
            }
        }
        return first;
    }

    private void handOver() {
        current = next();
        current.turn++;
        current.baton.release();
    }

    private void guarded(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException | Error thrown) {
            failure = failure == null && !closed ? thrown : failure;
        }
    }

    private final class Fiber {
        final Semaphore baton = new Semaphore(0);
        final Jvm jvm;
        long turn;
        boolean permit;
        boolean parked;

        Fiber(Jvm jvm) {
            this.jvm = jvm;
        }

        void awaitBaton() {
            baton.acquireUninterruptibly();
            if (closed) {
                throw new Unwind();
            }
            if (failure != null) {
                throw new AssertionError("at " + Duration.ofNanos(nanos) + ": " + failure, failure);
            }
        }
    }

    /** Ends a thread that is still parked when the simulation is over. */
    private static final class Unwind extends Error {
        private static final long serialVersionUID = 1;

        Unwind() {
            super(null, null, false, false);
        }
    }

    /** A process, whose threads freeze and die together. */
    final class Jvm implements Platform {
        private final List<Fiber> overdue = new ArrayList<>();
        private boolean frozen;
        private boolean dead;

        void freeze() {
            frozen = true;
        }

        void thaw() {
            frozen = false;
            overdue.forEach(fiber -> wake(fiber, 0));
            overdue.clear();
        }

        void kill() {
            dead = true;
        }

        boolean isFrozen() {
            return frozen;
        }

        boolean isDead() {
            return dead;
        }

        @Override
        public Thread start(String name, Runnable work) {
            Fiber fiber = new Fiber(this);
            Thread thread = Threads.unstarted(name, () -> {
                guarded(() -> {
                    fiber.awaitBaton();
                    work.run();
                });
                if (!closed) {
                    fibers.remove(Thread.currentThread());
                    handOver();
                }
            });
            if (!closed) {
                fibers.put(thread, fiber);
                wake(fiber, 0);
                thread.start();
            }
            return thread;
        }

        @Override
        public void park(long limit) {
            if (closed) {
                throw new Unwind();
            }
            Fiber self = current;
            if (!self.permit) {
                if (limit != Long.MAX_VALUE) {
                    wake(self, Math.max(0, limit));
                }
                self.parked = true;
                handOver();
                self.awaitBaton();
                self.parked = false;
            }
            self.permit = false;
        }

        @Override
        public void unpark(Thread thread) {
            Fiber fiber = fibers.get(thread);
            if (fiber != null && !fiber.permit) {
                fiber.permit = true;
                if (fiber.parked) {
                    wake(fiber, 0);
                }
            }
        }

        @Override
        public Instant instant() {
            return now();
        }

        @Override
        public long nanoTime() {
            return nanos;
        }

        @Override
        public void favourThisThread() {}
    }
}
