package taskfarm.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.State;
import taskfarm.os.Raw;
import taskfarm.report.TimelineLanes.Lane;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Lays out the timeline chart, with a lane for each worker and GPU. All bars of a lane that look alike are one SVG
 * path, which keeps pages small.
 */
final class Timeline {
    private static final int MOST_HINTS = 2000;
    private static final double THINNEST_BAR = 0.7;
    private static final int THINNEST_LANE = 5;
    private static final int LABEL_HEIGHT = 12;

    private final History history;
    private final RunState state;
    private final TimeAxis axis;
    private final int pitch;
    private final List<Row> rows = new ArrayList<>();
    private final List<Hint> hints = new ArrayList<>();
    private int height;
    private int lastLabel = -LABEL_HEIGHT;
    private boolean merged;

    /** What the template draws. */
    record View(
            int height,
            double thickness,
            List<Row> rows,
            List<Hint> hints,
            List<String> states,
            List<String> omissions) {}

    /** A lane, around its middle line. */
    record Row(double y, String label, List<Stroke> strokes) {}

    /** Bars of one colour and thickness. */
    record Stroke(String state, double thickness, String path) {}

    /** The area of a bar that names its job under the pointer. */
    record Hint(double x, double y, double width, int height, String text) {}

    private record Pen(State state, boolean thin) {}

    private Timeline(History history, RunState state, TimeAxis axis) {
        this.history = history;
        this.state = state;
        this.axis = axis;
        int lanes = history.lanes.workers().size() + history.lanes.gpus().size();
        this.pitch = Math.max(THINNEST_LANE, Math.min(22, 520 / Math.max(1, lanes)));
    }

    static View of(History history, RunState state, TimeAxis axis) {
        return new Timeline(history, state, axis).view();
    }

    private View view() {
        TimelineLanes lanes = history.lanes;
        lanes.workers().forEach((worker, lane) -> add(hostName(lane.host(), 12), "#" + worker, lane));
        height += lanes.gpus().isEmpty() ? 0 : LABEL_HEIGHT;
        lanes.gpus().forEach((gpu, lane) -> add(hostName(gpu.host(), 9), "GPU " + gpuName(gpu.id()), lane));
        List<Hint> shown = hints.size() > MOST_HINTS ? List.of() : hints;
        List<String> states = rows.stream()
                .flatMap(row -> row.strokes().stream())
                .map(Stroke::state)
                .distinct()
                .toList();
        return new View(height, thickness(), rows, shown, states, omissions());
    }

    /** The end of the name before its domain, since that is where a cluster's hosts differ. */
    private static String hostName(String host, int most) {
        String name = HtmlFormat.text(host, 255).replaceFirst("\\.\\D.*", "");
        return name.length() <= most ? name : "\u2026" + name.substring(name.length() - most + 1);
    }

    /** An index, or the start of a UUID. */
    private static String gpuName(String id) {
        String name = HtmlFormat.text(id, 64).replaceFirst("^(GPU|MIG)-", "");
        return name.substring(0, Math.min(4, name.length()));
    }

    private void add(String host, String name, Lane lane) {
        Map<Pen, StringBuilder> paths = new LinkedHashMap<>();
        paths.put(new Pen(State.SUCCEEDED, false), new StringBuilder());
        for (Lane.Bar bar : lane.bars(history.lanes.mostBarsInALane())) {
            draw(bar, paths);
        }
        List<Stroke> strokes = paths.entrySet().stream()
                .filter(path -> !path.getValue().isEmpty())
                .map(path -> stroke(path.getKey(), path.getValue().toString()))
                .toList();
        boolean labelled = height - lastLabel >= LABEL_HEIGHT;
        lastLabel = labelled ? height : lastLabel;
        rows.add(new Row(height + pitch / 2.0, labelled ? host + " " + name : "", strokes));
        height += pitch;
    }

    private void draw(Lane.Bar bar, Map<Pen, StringBuilder> paths) {
        double x = axis.x(bar.start());
        double length = axis.x(bar.end()) - x;
        // A hairline between neighbours shows where one attempt ends.
        double width =
                HtmlFormat.round(Math.max(THINNEST_BAR, length > 3 && pitch > THINNEST_LANE ? length - 1 : length));
        State outcome = history.revoked.contains(bar.attemptId()) ? State.INTERRUPTED : bar.state();
        String segment = "M" + x + " 0h" + width;
        paths.computeIfAbsent(new Pen(outcome, bar.mixed()), pen -> new StringBuilder())
                .append(segment);
        if (bar.mixed()) {
            paths.computeIfAbsent(new Pen(State.SUCCEEDED, false), pen -> new StringBuilder())
                    .append(segment);
        }
        merged |= bar.serial() == 0;
        JobRecord record = state.find(bar.serial());
        if (record != null && hints.size() <= MOST_HINTS) {
            String time = HtmlFormat.duration(bar.end() - bar.start());
            String text = "line " + record.job().line() + " (" + Raw.toText(Phrases.fields(record.job(), 60)) + "): "
                    + outcome.word() + ", " + time;
            hints.add(new Hint(x, height, width, pitch, text));
        }
    }

    private Stroke stroke(Pen pen, String path) {
        return new Stroke(pen.state().word(), HtmlFormat.round(thickness() * (pen.thin() ? 0.4 : 1)), path);
    }

    private double thickness() {
        return HtmlFormat.round(pitch * 0.8);
    }

    private List<String> omissions() {
        TimelineLanes lanes = history.lanes;
        List<String> omissions = new ArrayList<>();
        if (lanes.workers().size() == TimelineLanes.MOST_OF_A_KIND
                && lanes.lastWorker() > TimelineLanes.MOST_OF_A_KIND) {
            omissions.add("The timeline shows the first " + TimelineLanes.MOST_OF_A_KIND + " of "
                    + HtmlFormat.count(lanes.lastWorker()) + " workers; utilisation counts them all.");
        }
        if (lanes.allGpus() > lanes.gpus().size()) {
            omissions.add("It shows the first " + lanes.gpus().size() + " of " + HtmlFormat.count(lanes.allGpus())
                    + " GPUs.");
        }
        if (merged) {
            omissions.add("Attempts too short to draw are merged. A thin stripe marks the worst outcome among them.");
        }
        if (history.periods.size() > 1) {
            omissions.add("A dashed line marks each resume; the pause before it is left out.");
        }
        return omissions;
    }
}
