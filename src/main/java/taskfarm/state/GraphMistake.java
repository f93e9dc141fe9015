package taskfarm.state;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import taskfarm.job.Job;
import taskfarm.state.DependencyGraph.Node;

/** Why a job's {@code after=} or {@code input=} can never be met, with the remedy. */
public record GraphMistake(Job job, String text) {
    private static final int MOST_LINES_OF_A_CYCLE = 12;

    /** Tells whether any file is there for one of a job's {@code input=}, counted from 0. */
    @FunctionalInterface
    public interface Inputs {
        boolean exists(Job job, int input);
    }

    /** The mistakes of one job, other than cycles. */
    public static List<GraphMistake> of(Node node, Inputs inputs) {
        List<GraphMistake> mistakes = new ArrayList<>(0);
        int afters = node.job.needs().after().size();
        for (int i = 0; i < node.waitsFor.length; i++) {
            boolean matchesNoJob = node.waitsFor[i].members.isEmpty();
            if (matchesNoJob && i < afters) {
                mistakes.add(new GraphMistake(
                        node.job,
                        node.setting(i) + " matches no other job's name=; check the spelling, and the letter case"));
            } else if (matchesNoJob && !inputs.exists(node.job, i - afters)) {
                mistakes.add(
                        new GraphMistake(
                                node.job,
                                node.setting(i)
                                        + ": there is no such file, and no other job has it as its expect=; check the name, which starts from the job's directory"));
            }
        }
        return mistakes;
    }

    /** Blames this one of the cycle's jobs. */
    public static GraphMistake ofCycle(Job job, List<Job> cycle) {
        StringJoiner lines = new StringJoiner(", which waits for line ", "line ", "");
        cycle.stream().limit(MOST_LINES_OF_A_CYCLE).forEach(each -> lines.add(Integer.toString(each.line())));
        lines.add(
                cycle.size() > MOST_LINES_OF_A_CYCLE
                        ? "... and in the end for line " + cycle.get(0).line()
                        : Integer.toString(cycle.get(0).line()));
        return new GraphMistake(
                job,
                "these jobs form a cycle: " + lines.toString().replaceFirst(", which waits", " waits")
                        + "; remove an after= or input= of one of them");
    }
}
