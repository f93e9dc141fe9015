package taskfarm.process;

import java.util.BitSet;
import java.util.List;

/** Binds this thread while it starts a job, which so is bound from its first instruction. */
final class Affinity implements AutoCloseable {
    private static final int MASK_BYTES = 1024;

    private final NativeBlock masks = new NativeBlock(2 * MASK_BYTES);
    private boolean bound;

    void bind(List<Integer> cpus) throws StartFailure {
        if (cpus.isEmpty()) {
            return;
        }
        BitSet wanted = new BitSet();
        for (int cpu : cpus) {
            wanted.set(cpu);
        }
        masks.bytes().put(MASK_BYTES, new byte[MASK_BYTES]).put(MASK_BYTES, wanted.toByteArray());
        bound = Libc.schedGetaffinity(0, MASK_BYTES, masks.address()) == 0
                && Libc.schedSetaffinity(0, MASK_BYTES, masks.address() + MASK_BYTES) == 0;
        if (!bound) {
            throw StartFailure.of("cannot bind the job to its cores", Libc.errno(), "run without --pin");
        }
    }

    void release() {
        if (bound) {
            Libc.schedSetaffinity(0, MASK_BYTES, masks.address());
            bound = false;
        }
    }

    @Override
    public void close() {
        masks.close();
    }
}
