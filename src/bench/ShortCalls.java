import java.util.List;
import java.util.stream.IntStream;
import taskfarm.api.TaskFarm;

/** The row "java-calls": so many calls that each keep a core busy for a millisecond, with no hint of their length. */
public final class ShortCalls {
    private ShortCalls() {}

    public static void main(String[] args) throws Exception {
        List<Integer> numbers =
                IntStream.range(0, Integer.parseInt(args[0])).boxed().toList();
        try (TaskFarm farm = TaskFarm.builder().workers(2).open()) {
            if (!farm.map(ShortCalls::spin, numbers).equals(numbers)) {
                throw new AssertionError("the results are not the arguments, in order");
            }
        }
    }

    private static int spin(int number) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < 1_000_000) {
            Thread.onSpinWait();
        }
        return number;
    }
}
