package taskfarm.workflow;

/** A map from 64-bit hashes to positive ints, in a sixth of the memory that a {@code HashMap} takes for a million. */
final class HashIndex {
    private long[] hashes;
    private int[] values;
    private int size;

    HashIndex(int expected) {
        int capacity = Integer.highestOneBit(Math.max(8, expected + expected / 3)) * 2;
        hashes = new long[capacity];
        values = new int[capacity];
    }

    /** Continues a hash with a text. Stored runs depend on it: it makes the digest of a job's command. */
    static long hash(long before, String text) {
        long hash = before + text.length() + 0x9e3779b97f4a7c15L;
        for (int i = 0; i < text.length(); i++) {
            hash = (hash ^ text.charAt(i)) * 0xbf58476d1ce4e5b9L;
            hash ^= hash >>> 29;
        }
        return hash;
    }

    /** 0 where there is none. */
    int get(long hash) {
        return values[slot(hash)];
    }

    /** Returns the value that it replaces, or 0. */
    int put(long hash, int value) {
        int slot = slot(hash);
        int before = values[slot];
        hashes[slot] = hash;
        values[slot] = value;
        if (before == 0 && ++size > values.length - values.length / 4) {
            grow();
        }
        return before;
    }

    private int slot(long hash) {
        int mask = values.length - 1;
        int slot = (int) (hash ^ hash >>> 32) & mask;
        while (values[slot] != 0 && hashes[slot] != hash) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private void grow() {
        long[] oldHashes = hashes;
        int[] oldValues = values;
        hashes = new long[2 * oldHashes.length];
        values = new int[2 * oldValues.length];
        size = 0;
        for (int i = 0; i < oldValues.length; i++) {
            if (oldValues[i] != 0) {
                put(oldHashes[i], oldValues[i]);
            }
        }
    }
}
