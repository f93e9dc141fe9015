package taskfarm.joblist;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.state.Image;
import taskfarm.state.RunState;

/** Checks that a state loses nothing on its way through a snapshot. */
public final class Snapshots {
    private Snapshots() {}

    /** The state of the first events is saved and loaded. It must equal the original then, and after the other events. */
    public static void assertGoesOnAlike(List<Event> journal, int first) {
        Image.Values values = new Snapshot.AsRecords();
        List<Event> events = journal.stream()
                .map(event -> values.read(Event.class, values.write(event)))
                .toList();
        RunState original = new RunState();
        events.subList(0, first).forEach(original::apply);
        List<byte[]> images = new ArrayList<>();
        original.save(values, images::add);

        RunState loaded = RunState.load(values, images);
        assertAlike(loaded, original);
        loaded = RunState.load(values, images);
        for (Event event : events.subList(first, events.size())) {
            original.apply(event);
            loaded.apply(event);
        }
        assertAlike(loaded, original);
    }

    /** It compares every field, so one that is added to the state but not to its image fails here. */
    private static void assertAlike(RunState loaded, RunState original) {
        assertThat(loaded.inFileOrder())
                .usingRecursiveComparison()
                .withEqualsForType(Job::equals, Job.class)
                .ignoringFields("failure.samples")
                .isEqualTo(original.inFileOrder());
        assertThat(loaded)
                .usingRecursiveComparison()
                .ignoringFieldsMatchingRegexes("lastSeen", ".*\\.(latest|latestOutcome|pages|unloaded|groupsOfImage)")
                .isEqualTo(original);
    }
}
