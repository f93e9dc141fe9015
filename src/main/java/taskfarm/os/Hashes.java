package taskfarm.os;

/** Quick 64-bit hashes. They must never change, because journals store them. */
public final class Hashes {
    private Hashes() {}

    /** Extends a hash with a text. */
    public static long of(long before, String text) {
        long hash = before + text.length() + 0x9e3779b97f4a7c15L;
        for (int i = 0; i < text.length(); i++) {
            hash = (hash ^ text.charAt(i)) * 0xbf58476d1ce4e5b9L;
            hash ^= hash >>> 29;
        }
        return hash;
    }

    /** Extends a hash with a number. */
    public static long of(long before, long number) {
        long hash = ((before + 0x9e3779b97f4a7c15L) ^ number) * 0xbf58476d1ce4e5b9L;
        hash = (hash ^ (hash >>> 29)) * 0x94d049bb133111ebL;
        return hash ^ (hash >>> 32);
    }
}
