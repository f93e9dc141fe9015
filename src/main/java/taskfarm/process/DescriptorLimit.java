package taskfarm.process;

/**
 * Raises the soft limit on open files only where the farm needs more, since jobs inherit it. HotSpot raises it at its
 * start unless it is given {@code -XX:-MaxFDLimit}.
 */
public final class DescriptorLimit {
    private static long allowed;

    private DescriptorLimit() {}

    public static synchronized void allow(long descriptors) {
        if (descriptors > allowed) {
            allowed = descriptors;
            ResourceLimit.NOFILE.raiseTo(descriptors);
        }
    }
}
