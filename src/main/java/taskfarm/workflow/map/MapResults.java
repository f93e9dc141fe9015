package taskfarm.workflow.map;

import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import taskfarm.client.JobLogs;
import taskfarm.client.RunHandle;
import taskfarm.client.RunView;
import taskfarm.input.Parameters;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.journal.RunPaths;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.report.Cell;
import taskfarm.report.LogSearch;
import taskfarm.report.Table;
import taskfarm.state.JobRecord;

/** The rows that a map was asked for, with what its journal and logs say of each. */
public final class MapResults {
    private final MapPlan plan;
    private final LogSearch search;
    private final JobLogs logs;

    /** Null where no master has listed the job, as when the batch job died first. */
    private final @Nullable JobRecord[] byRow;

    public MapResults(MapPlan plan, LogSearch search, Consumer<String> warnings) {
        RunPaths paths = plan.paths();
        this.plan = plan;
        this.search = search;
        RunView view = new RunHandle(paths, ThisProcess.environment(), null, warnings).journal();
        this.logs = view.logs();
        // A remote run that never began leaves the journal of the request before.
        Event.Began began = view.state().began();
        Map<Object, Deque<JobRecord>> byKey = new HashMap<>();
        if (began != null && plan.hasExecutableOf(began.template())) {
            for (JobRecord record : view.state().inFileOrder()) {
                byKey.computeIfAbsent(plan.keyOf(record.job()), key -> new ArrayDeque<>(1))
                        .add(record);
            }
        }
        byRow = new JobRecord[plan.size()];
        for (int row = 0; row < byRow.length; row++) {
            Combination combination = plan.combination(row);
            Deque<JobRecord> alike = byKey.get(plan.keyOf(combination));
            JobRecord record = alike == null ? null : alike.size() > 1 ? alike.remove() : alike.element();
            byRow[row] = record != null && plan.isJobOf(combination, record.job()) ? record : null;
        }
    }

    public Table table() {
        List<String> columns = new ArrayList<>(plan.parameters().keys());
        columns.replaceAll(key -> Parameters.OWN_COLUMNS.contains(key) ? "table_" + key : key);
        columns.addAll(Parameters.OWN_COLUMNS);
        return new Table(
                columns,
                () -> IntStream.range(0, plan.size()).mapToObj(this::cells).iterator());
    }

    public boolean allSucceeded() {
        return IntStream.range(0, plan.size()).allMatch(row -> stateOf(byRow[row]) == State.SUCCEEDED);
    }

    /** Whether there is nothing left to run or to fetch. */
    public boolean isComplete() {
        return Arrays.stream(byRow)
                .allMatch(record -> record != null && record.state() == State.SUCCEEDED && hasLog(record));
    }

    private boolean hasLog(JobRecord record) {
        return logs.stdout(record)
                .map(log -> Files.exists(Raw.path(log.file())))
                .orElse(true);
    }

    private List<Cell> cells(int row) {
        List<Cell> cells = new ArrayList<>();
        plan.parameters().rows().get(row).forEach(value -> cells.add(Cell.text(value)));
        JobRecord record = byRow[row];
        cells.add(Cell.text(stateOf(record).word()));
        LogSearch.Match match = record == null ? null : search.find(record, logs);
        cells.add(match == null ? Cell.UNKNOWN : Cell.text(match.value()));
        return cells;
    }

    private static State stateOf(@Nullable JobRecord record) {
        return record == null ? State.PENDING : record.state();
    }
}
