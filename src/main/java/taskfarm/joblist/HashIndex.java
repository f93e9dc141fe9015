package taskfarm.joblist;

/** A map from 64-bit hashes to positive ints, in a third of the memory that a {@code HashMap} takes for a million. */
public final class HashIndex {
    /** Each hash with its value after it: a look-up then costs one miss of the cache, not two. */
    private long[] table;

    private int size;

    HashIndex(int expected) {
        table = new long[2 * Math.max(8, expected + expected / 2)];
    }

    /** 0 where there is none. */
    int get(long hash) {
        return (int) table[slot(hash) + 1];
    }

    /** Returns the value that it replaces, or 0. */
    int put(long hash, int value) {
        return put(slot(hash), hash, value);
    }

    /** Returns the existing value, or 0 where there was none. */
    int putIfAbsent(long hash, int value) {
        int slot = slot(hash);
        return table[slot + 1] == 0 ? put(slot, hash, value) : (int) table[slot + 1];
    }

    private int put(int slot, long hash, int value) {
        int before = (int) table[slot + 1];
        table[slot] = hash;
        table[slot + 1] = value;
        if (before == 0 && ++size > table.length / 8 * 3) {
            grow();
        }
        return before;
    }

    private int slot(long hash) {
        long fraction = Integer.toUnsignedLong(Long.hashCode(hash));
        int slot = 2 * (int) ((fraction * (table.length / 2)) >>> Integer.SIZE);
        while (table[slot + 1] != 0 && table[slot] != hash) {
            slot = slot + 2 == table.length ? 0 : slot + 2;
        }
        return slot;
    }

    private void grow() {
        long[] old = table;
        table = new long[2 * old.length];
        size = 0;
        for (int i = 0; i < old.length; i += 2) {
            if (old[i + 1] != 0) {
                put(old[i], (int) old[i + 1]);
            }
        }
    }
}
