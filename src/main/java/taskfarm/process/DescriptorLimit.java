package taskfarm.process;

/**
 * Raises the soft limit on open files only where the farm needs more, since jobs inherit it. HotSpot raises it at its
 * start unless it is given {@code -XX:-MaxFDLimit}.
 */
final class DescriptorLimit {
    private static final int RLIMIT_NOFILE = 7;

    private DescriptorLimit() {}

    static synchronized void allow(long descriptors) {
        try (NativeBlock limit = new NativeBlock(2 * Long.BYTES)) {
            if (Libc.prlimit(0, RLIMIT_NOFILE, 0, limit.address()) == 0
                    && limit.bytes().getLong(0) < descriptors) {
                limit.bytes().putLong(0, Math.min(descriptors, limit.bytes().getLong(Long.BYTES)));
                Libc.prlimit(0, RLIMIT_NOFILE, limit.address(), 0);
            }
        }
    }
}
