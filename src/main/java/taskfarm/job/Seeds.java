package taskfarm.job;

/**
 * A keyed permutation of serials into 1..900,000,000, the most that LAMMPS takes. That is 30,000 squared, so a Feistel
 * network over two base-30,000 digits covers it exactly. Stored runs depend on every constant here.
 */
public final class Seeds {
    private static final int BASE = 30_000;
    private static final int ROUNDS = 8;
    private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

    private Seeds() {}

    public static int of(long key, int serial) {
        int high = (serial - 1) / BASE;
        int low = (serial - 1) % BASE;
        long mixedKey = mix(key);
        for (int round = 0; round < ROUNDS; round++) {
            long noise = mix(mixedKey + GOLDEN_RATIO * ((long) round * BASE + low + 1));
            int next = (high + Math.floorMod(noise, BASE)) % BASE;
            high = low;
            low = next;
        }
        return high * BASE + low + 1;
    }

    /** The finalizer of SplitMix64. */
    private static long mix(long value) {
        long z = (value ^ (value >>> 30)) * 0xbf58476d1ce4e5b9L;
        z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
        return z ^ (z >>> 31);
    }
}
