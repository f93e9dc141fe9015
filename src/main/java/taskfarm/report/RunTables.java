package taskfarm.report;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import taskfarm.job.Host;
import taskfarm.job.State;
import taskfarm.os.Units;
import taskfarm.state.HostRecord;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.RunStatistics.BuildSummary;

/** The tables of names, hosts and builds, which {@code status}, its JSON and the report all show. */
final class RunTables {
    private static final List<String> HOST_COLUMNS =
            List.of("host", "workers", "cpus", "memory", "gpus", "running", "succeeded", "failed", "condition");
    private static final List<String> BUILD_COLUMNS =
            List.of("build", "hosts", "attempts", "timed", "speed", "retired_on");

    private static final List<String> NAME_COLUMNS =
            List.of("name", "jobs", "succeeded", "failed", "running", "pending");

    private RunTables() {}

    /** Bad and lost hosts come first, so that they are seen where the table is cut. */
    static Table hosts(RunState state) {
        List<List<Cell>> rows = state.hosts().stream()
                .sorted(Comparator.comparing((HostRecord host) -> !host.bad())
                        .thenComparing(host -> host.whyLeft().isEmpty()))
                .map(RunTables::row)
                .toList();
        return new Table(HOST_COLUMNS, rows);
    }

    /** The same, with headings that say what is counted. */
    static Table hostsForReport(RunState state) {
        List<String> headings = new ArrayList<>(HOST_COLUMNS);
        headings.set(headings.indexOf("succeeded"), "successful attempts");
        headings.set(headings.indexOf("failed"), "failed attempts");
        return new Table(headings, hosts(state).rows());
    }

    /** The jobs of each {@code name=}, in the order in which the job file first has them. */
    static Table names(RunState state) {
        Map<String, int[]> byName = new LinkedHashMap<>();
        for (JobRecord job : state.hasHadNames() ? state.inFileOrder() : List.<JobRecord>of()) {
            State reached = job.state();
            if (!job.job().needs().name().isEmpty()) {
                int[] counts =
                        byName.computeIfAbsent(job.job().needs().name(), first -> new int[NAME_COLUMNS.size() - 1]);
                counts[0]++;
                counts[
                        reached == State.SUCCEEDED
                                ? 1
                                : reached.isUnsuccessful() ? 2 : reached == State.RUNNING ? 3 : 4]++;
            }
        }
        return new Table(NAME_COLUMNS, () -> byName.entrySet().stream()
                .map(name -> Stream.concat(
                                Stream.of(Cell.text(name.getKey())),
                                Arrays.stream(name.getValue()).mapToObj(Cell::number))
                        .toList())
                .iterator());
    }

    static Table builds(RunState state) {
        return new Table(
                BUILD_COLUMNS, state.builds().stream().map(RunTables::row).toList());
    }

    static List<List<Cell>> rows(Table table) {
        return StreamSupport.stream(table.rows().spliterator(), false).toList();
    }

    /** The first rows as aligned text; nothing for an empty table. */
    static List<String> lines(Table table, int most, String noun) {
        List<List<Cell>> rows = rows(table);
        if (rows.isEmpty()) {
            return List.of();
        }
        StringBuilder text = new StringBuilder();
        try {
            new AlignedWriter(text).write(new Table(table.columns(), rows.subList(0, Math.min(most, rows.size()))));
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        List<String> lines = new ArrayList<>(text.toString().lines().toList());
        if (rows.size() > most) {
            lines.add("and " + Units.count(rows.size() - most, noun) + "; --json has them all");
        }
        return lines;
    }

    private static List<Cell> row(HostRecord record) {
        Host host = record.host();
        return List.of(
                Cell.text(record.name()),
                host == null ? Cell.UNKNOWN : Cell.number(record.workers()),
                host == null ? Cell.UNKNOWN : Cell.number(host.cpus()),
                host == null || host.memory() == 0 ? Cell.UNKNOWN : Cell.text(Units.size(host.memory())),
                host == null ? Cell.UNKNOWN : Cell.number(host.gpus().size()),
                Cell.number(record.running()),
                Cell.number(record.successes()),
                Cell.number(record.failures()),
                Cell.stated(Phrases.condition(record)));
    }

    private static List<Cell> row(BuildSummary build) {
        return List.of(
                Cell.text(build.build()),
                Cell.text(build.kind()),
                Cell.number(build.attempts()),
                Cell.number(build.timed()),
                Cell.number(BigDecimal.valueOf(Math.round(build.speed() * 100), 2)),
                Cell.stated(String.join(" ", build.retiredOn())));
    }
}
