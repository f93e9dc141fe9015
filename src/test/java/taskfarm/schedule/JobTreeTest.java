package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.job;
import static taskfarm.schedule.Given.needs;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.state.JobRecord;

class JobTreeTest {

    private static WaitingJob entry(int serial, int seconds, long memory) {
        return new WaitingJob(new JobRecord(job(serial, needs(seconds == 0 ? "" : "time=" + seconds))), memory, 0);
    }

    private static int depth(WaitingJob node) {
        return node == null ? 0 : 1 + Math.max(depth(node.left), depth(node.right));
    }

    @Test
    void findsWhatALookAtEveryJobWould() {
        Random random = new Random(1);
        JobTree tree = new JobTree();
        List<WaitingJob> all = new ArrayList<>();
        for (int serial = 1; serial <= 3000; serial++) {
            WaitingJob added = entry(serial, random.nextInt(20), random.nextInt(50));
            tree.add(added);
            all.add(added);
            long memory = random.nextInt(30);
            long time = random.nextInt(21_000);

            WaitingJob expected = all.stream()
                    .filter(entry -> entry.memory <= memory && entry.time <= time)
                    .reduce((one, other) -> one.precedes(other) ? one : other)
                    .orElse(null);

            assertThat(tree.first(memory, time)).isSameAs(expected);
            assertThat(tree.countLongerThan(time))
                    .isEqualTo(all.stream().filter(entry -> entry.time > time).count());
            if (all.remove(expected)) {
                tree.remove(expected);
            }
        }
    }

    @Test
    void staysShallowForJobsThatComeInOrder() {
        JobTree tree = new JobTree();
        List<WaitingJob> all = IntStream.rangeClosed(1, 100_000)
                .mapToObj(serial -> entry(serial, 0, serial))
                .toList();

        all.forEach(tree::add);

        assertThat(depth(Collections.max(all, Comparator.comparingInt(entry -> entry.size))))
                .isLessThan(50);
    }
}
