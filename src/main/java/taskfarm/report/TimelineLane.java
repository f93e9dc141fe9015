package taskfarm.report;

import java.util.ArrayList;
import java.util.List;
import taskfarm.job.State;

/** The attempts of one worker or GPU. When they are too many to draw, neighbours merge into one bar. */
final class TimelineLane {
    static final int GRAVEST = 3;

    private final String host;
    private boolean moved;
    private List<Bar> bars = new ArrayList<>();

    /**
     * One attempt, or several in a row. Times are milliseconds of {@link History}'s clock.
     *
     * @param state of several, the worst
     * @param mixed whether some of several succeeded and some didn't
     * @param serial 0 for several, as is {@code attemptId}
     */
    record Bar(long start, long end, State state, boolean mixed, int serial, long attemptId) {
        Bar and(Bar next) {
            State worst = gravity(next.state) > gravity(state) ? next.state : state;
            boolean differ = mixed || next.mixed || (state == State.SUCCEEDED) != (next.state == State.SUCCEEDED);
            return new Bar(Math.min(start, next.start), Math.max(end, next.end), worst, differ, 0, 0);
        }
    }

    TimelineLane(String host) {
        this.host = host;
    }

    /** Failures come first wherever not everything fits. */
    static int gravity(State state) {
        if (state.isFailure()) {
            return GRAVEST;
        }
        return switch (state) {
            case NOT_STARTED -> 2;
            case INTERRUPTED, RUNNING -> 1;
            default -> 0;
        };
    }

    void add(Bar bar, String barHost, int mostBars) {
        moved |= !host.equals(barHost);
        bars.add(bar);
        if (bars.size() > 2 * mostBars) {
            thin(mostBars);
        }
    }

    /** Empty where the worker's number stood for different hosts under different masters. */
    String host() {
        return moved ? "" : host;
    }

    List<Bar> bars(int mostBars) {
        thin(mostBars);
        return bars;
    }

    private void thin(int mostBars) {
        if (bars.size() <= mostBars) {
            return;
        }
        long span = bars.get(bars.size() - 1).end() - bars.get(0).start();
        for (long grain = Math.max(1, span / mostBars); bars.size() > mostBars; grain += grain / 2 + 1) {
            bars = merged(grain);
        }
    }

    private List<Bar> merged(long grain) {
        List<Bar> merged = new ArrayList<>();
        Bar open = bars.get(0);
        for (Bar bar : bars.subList(1, bars.size())) {
            if (bar.end() - open.start() <= grain) {
                open = open.and(bar);
            } else {
                merged.add(open);
                open = bar;
            }
        }
        merged.add(open);
        return merged;
    }
}
