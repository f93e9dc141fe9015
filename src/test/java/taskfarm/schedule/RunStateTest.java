package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.success;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.state.FailureGroup;
import taskfarm.state.FailureGroups;
import taskfarm.state.HostRecord;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Totals;

class RunStateTest {

    @Test
    void failuresAreGroupedWithASampleAndFollowTheJobsState() {
        ManualMaster master =
                new ManualMaster("on=KEEP_GOING", jobs(4)).join("a", 4, "").go();
        Attempt sample = master.attempt(2);
        master.end(1, exit(3)).end(2, exit(4)).end(3, exit(4)).succeed(4);
        assertThat(master.state.failures())
                .hasSize(2)
                .first()
                .isEqualTo(new FailureGroup(Cause.EXIT, "why 4", 2, jobs(4).get(1), sample, exit(4)));

        master.state.abandon();
        master.record(new Event.Dropped(1));
        master.record(new Event.Reopened(2));
        assertThat(master.state.failures())
                .extracting(FailureGroup::count, group -> group.job().serial())
                .containsExactly(tuple(1, 3));

        master.record(new Event.Listed(jobs(4).get(0)));
        assertThat(master.state.failures()).extracting(FailureGroup::reason).containsExactly("why 4", "why 3");
    }

    @Test
    void aGroupOutlivesItsSamplesAndGroupsAreBounded() {
        ManualMaster master = new ManualMaster("", jobs(1000));
        IntStream.rangeClosed(1, 1000).forEach(serial -> master.record(new Event.Refused(serial, "reason " + serial)));
        IntStream.rangeClosed(101, 200).forEach(serial -> master.record(new Event.Reopened(serial)));

        assertThat(master.state.failures()).hasSize(FailureGroups.MOST_GROUPS + 1);
        FailureGroup rest = master.state.failures().get(0);
        assertThat(tuple(rest.reason(), rest.count(), rest.outcome().reason()))
                .isEqualTo(tuple(FailureGroups.OTHER_REASONS, 800, "reason 201"));
    }

    @Test
    void totalsAndNotesAreTheLatestMasters() {
        ManualMaster master = new ManualMaster("", jobs(3)).join("a", 2, "").go();
        master.record(new Event.Noted(master.now, "b never came"));
        master.after(2).end(1, success(2)).after(6).end(2, success(8));
        Totals totals = master.state.totals();
        assertThat(tuple(totals.attempts(), totals.wall(), totals.longestSerial(), totals.rate(), totals.lastEvent()))
                .isEqualTo(tuple(2L, Duration.ofSeconds(10), 2, 0.25, master.now));
        assertThat(master.state.notes()).hasSize(1);

        master.resume("");

        assertThat(master.state.totals().attempts()).isZero();
        assertThat(master.state.notes()).isEmpty();
        assertThat(master.state.hosts())
                .extracting(HostRecord::up, HostRecord::attempts, HostRecord::successes)
                .containsExactly(tuple(false, 3L, 2L));
    }

    @Test
    void anEndStandsForItsLostStartAndNoNumberIsGivenAgain() {
        ManualMaster master =
                new ManualMaster("", jobs(2)).join("a", 2, "").go().succeed(1, 2);
        RunState state = new RunState();

        master.events.stream()
                .filter(event -> !(event instanceof Event.Started) && !event.equals(new Event.Listed(jobs(2).get(1))))
                .forEach(state::apply);

        assertThat(state.inFileOrder())
                .extracting(JobRecord::state, JobRecord::attempts, JobRecord::host)
                .containsExactly(tuple(State.SUCCEEDED, 1, "a"));
        assertThat(tuple(state.lastSerial(), state.lastAttemptId())).isEqualTo(tuple(2, 2L));
    }

    @Test
    void anyRecordMayBeMissingWithoutHarmToTheOthers() {
        ManualMaster master = new ManualMaster("retries=1 on=KEEP_GOING", jobs(3))
                .join("a", 2, "")
                .join("b", 1, "")
                .go();
        master.end(1, exit(3)).lose(2, 0).succeed(3, 2).end(1, exit(3));

        for (Event missing : master.events) {
            RunState state = new RunState();
            master.events.stream().filter(event -> event != missing).forEach(state::apply);

            assertThat(state.count(State.SUCCEEDED)).isBetween(1, 2);
            assertThat(state.failures().stream().mapToInt(FailureGroup::count).sum())
                    .isEqualTo(state.count(State.FAILED));
        }
    }
}
