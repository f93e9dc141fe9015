package taskfarm.report;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.os.Units;
import taskfarm.state.Cost;
import taskfarm.state.CostMeter;
import taskfarm.state.HostRecord;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Totals;

/** What a run has cost, and what to ask for next time, as raw lines. */
final class CostText {
    private static final double MUCH_WASTE = 0.2;
    private static final double WORTH_NAMING = 0.01;
    private static final double SECONDS_IN_AN_HOUR = 3600;

    /** Up to this many core-seconds, a cost is shown in those, and is no news unless something was wrong. */
    private static final double SMALL = 360;

    /** The start is most of a run that is shorter or costs less, and nothing can be done about that. */
    private static final Duration TRIVIAL_TIME = Duration.ofSeconds(3);

    private static final double TRIVIAL_COST = 12;
    private static final double SHORT_JOB_SECONDS = 0.1;

    private final RunState state;
    private final Cost cost;
    private final Duration elapsed;

    CostText(RunState state, Instant until) {
        this.state = state;
        this.cost = state.cost(until);
        this.elapsed = RunTiming.elapsed(state, until);
    }

    /** Whether the closing summary should have {@link #lines}. */
    boolean isNews() {
        return state.costMeter().widestAttempt() > 1 || (!isTrivial() && (cost.held() > SMALL || isWasteful()));
    }

    /** The figures, and for a run that is over and wasted much, the advice. */
    List<String> lines(boolean over) {
        if (cost.held() == 0) {
            return List.of();
        }
        return over && !advice().isEmpty() ? List.of(figures(), advice()) : List.of(figures());
    }

    /** Such as {@code core-hours}. */
    String unit() {
        return cost.held() > SMALL ? "core-hours" : "core-seconds";
    }

    /** In the {@link #unit}. */
    String amount(double coreSeconds) {
        double amount = cost.held() > SMALL ? coreSeconds / SECONDS_IN_AN_HOUR : coreSeconds;
        return amount >= 100 ? Long.toString(Math.round(amount)) : Phrases.decimal(amount);
    }

    Cost cost() {
        return cost;
    }

    long percent(double coreSeconds) {
        return cost.held() == 0 ? 0 : Math.round(100 * coreSeconds / cost.held());
    }

    /** The kinds of waste that are large enough to name, the largest first. */
    List<Cost.Waste> wastes() {
        List<Cost.Waste> wastes = new ArrayList<>(List.of(Cost.Waste.values()));
        wastes.removeIf(waste -> cost.of(waste) <= WORTH_NAMING * cost.held());
        wastes.sort(Comparator.comparingDouble(cost::of).reversed());
        return wastes;
    }

    static String name(Cost.Waste waste) {
        return switch (waste) {
            case START -> "at the start";
            case TAIL -> "in the tail";
            case IDLE -> "between jobs";
            case FAILED -> "in failed attempts";
            case STOPPED -> "in stopped attempts";
            case UNDERUSED -> "in cores that jobs took and left idle";
        };
    }

    /** Empty unless more than a fifth was wasted. A trial of a few jobs says nothing of what the whole list needs. */
    String advice() {
        if (!isWasteful() || isTrivial() || state.hasSelection()) {
            return "";
        }
        double releasable = ofIdleHosts();
        return "Next time " + remedy(wastes().get(0))
                + (releasable > MUCH_WASTE * cost.held()
                        ? ". With --release-idle, SLURM or OpenPBS would have taken back hosts that stood idle for "
                                + amount(releasable) + " " + unit()
                        : "");
    }

    /** The core-seconds of whole hosts after their last job, but for the master's, which can't be given back. */
    private double ofIdleHosts() {
        Event.Began began = state.began();
        if (began == null || !began.isCharged() || began.resumeCommand().contains("--release-idle")) {
            return 0;
        }
        double seconds = 0;
        for (HostRecord record : state.hosts()) {
            Host host = record.host();
            boolean isMasters =
                    record.name().split("\\.", 2)[0].equals(began.host().split("\\.", 2)[0]);
            if (host != null
                    && !isMasters
                    && record.whyLeft().isEmpty()
                    && !record.lastActive().isBefore(began.time())) {
                seconds += host.cpus()
                        * (double) Duration.between(
                                        record.lastActive(), began.time().plus(elapsed))
                                .toMillis()
                        / 1000;
            }
        }
        return seconds;
    }

    private String figures() {
        StringJoiner waste = new StringJoiner(", ", "; wasted: ", "").setEmptyValue("");
        for (Cost.Waste each : wastes()) {
            waste.add(percent(cost.of(each)) + "% " + name(each));
        }
        return "Cost" + (cost.runs() > 1 ? " of all " + cost.runs() + " runs" : "") + ": " + amount(cost.held()) + " "
                + unit() + " held, " + amount(cost.used()) + " used" + waste;
    }

    private boolean isWasteful() {
        return cost.allWasted() > MUCH_WASTE * cost.held();
    }

    private boolean isTrivial() {
        return elapsed.compareTo(TRIVIAL_TIME) < 0 || cost.held() < TRIVIAL_COST;
    }

    private String remedy(Cost.Waste waste) {
        CostMeter meter = state.costMeter();
        return switch (waste) {
            case START -> "ask for fewer hosts, or give them more work: they took long to start, for so short a run";
            case TAIL -> forTail();
            case IDLE -> forIdle();
            case FAILED -> "try a few jobs first, with --lines, or give --max-failures or a shorter --timeout";
            case STOPPED ->
                meter.wasMostlyCancelled()
                        ? "give a --timeout, so that jobs that are stuck end by themselves"
                        : "ask for a longer walltime, or give the jobs a time= or checkpoint=, so that less is stopped half done";
            case UNDERUSED ->
                "ask for cores=" + meter.mostCoresOfUnderusers() + " for the jobs that left cores idle"
                        + suchAs(meter.firstUnderuser()) + ": they kept no more than that busy";
        };
    }

    private String suchAs(int serial) {
        JobRecord job = state.find(serial);
        return job == null ? "" : ", such as line " + job.job().line();
    }

    private String forTail() {
        CostMeter meter = state.costMeter();
        Duration longest = state.totals().longestWall();
        long enough = Math.max(meter.widestAttempt(), (long)
                Math.ceil(meter.usedByLatestRun() * 1000 / Math.max(1, longest.toMillis())));
        JobRecord job = state.find(state.totals().longestSerial());
        boolean cameLate = job != null
                && job.job().needs().time() == null
                && !job.job().needs().mayWait()
                && job.attempts() == 1
                && meter.hadLateStart(job);
        String order = "give the long jobs a time=, so that they start first";
        if (enough < meter.mostHeldCores()) {
            return "ask for " + Units.count(enough, "core") + " in place of " + meter.mostHeldCores()
                    + (cameLate ? ", and " + order : "") + ": the longest job takes " + Units.duration(longest)
                    + " however many there are";
        }
        return cameLate
                ? order
                : "ask for fewer cores, so that each gets several jobs and the last ones count for less";
    }

    private String forIdle() {
        CostMeter meter = state.costMeter();
        Totals totals = state.totals();
        if (!state.roster().hosts().isEmpty() && state.waiting() > 0) {
            return "give a longer --chain if the allocations ran out: one that stands idle for a minute ends";
        } else if (meter.mostBusyCores() < meter.mostHeldCores()) {
            return "ask for " + Units.count(Math.max(1, meter.mostBusyCores()), "core") + " in place of "
                    + meter.mostHeldCores() + ": no more were ever in use at once";
        }
        return totals.wall().toMillis() / 1000.0 < SHORT_JOB_SECONDS * (double) totals.attempts()
                ? "put more work into each job: these are too short to keep the cores busy"
                : "ask for fewer cores: they stood idle while jobs waited for each other, for memory, GPUs or a --limit, or had yet to be added";
    }
}
