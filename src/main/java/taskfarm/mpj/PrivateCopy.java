package taskfarm.mpj;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Set;
import mpi.MPI;
import mpjdev.MPJDev;
import xdev.niodev.NIODevice;

/**
 * MPJ Express keeps a rank in static fields, so each further rank of this JVM gets its own copy of those classes. All
 * loaders of a jar share its descriptor, so this one needs no closing.
 */
final class PrivateCopy extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    private final List<String> prefixes;
    private final Set<String> shared;

    private PrivateCopy(Class<?> device, List<String> prefixes, Set<String> shared) {
        super(
                new URL[] {sourceOf(MPI.class), sourceOf(device), sourceOf(PrivateCopy.class)},
                PrivateCopy.class.getClassLoader());
        this.prefixes = prefixes;
        this.shared = shared;
    }

    /** The device, where the ranks meet, stays shared, and so does what it hands to them. */
    static Rank ofSmpdevRank() {
        String rank = "taskfarm.mpj.WorldRank";
        Set<String> shared = Set.of(
                "mpi.MPIException",
                "mpjdev.Status",
                "mpjdev.Request",
                "mpjdev.MPJDevException",
                "mpjdev.CompletionHandler");
        return new PrivateCopy(MPJDev.class, List.of("mpi.", "mpjdev.", rank), shared).create(rank, Rank.class);
    }

    static Communicator ofNiodevRank() {
        String rank = "taskfarm.mpj.NioRank";
        return new PrivateCopy(NIODevice.class, List.of("mpi.", "mpjdev.", "mpjbuf.", "xdev.", rank), Set.of())
                .create(rank, Communicator.class);
    }

    private <T> T create(String name, Class<T> type) {
        try {
            return loadClass(name).asSubclass(type).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw Insides.unknownVersion(e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!isCopied(name)) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? findClass(name) : loaded;
        }
    }

    private boolean isCopied(String name) {
        for (String prefix : prefixes) {
            if (name.startsWith(prefix)) {
                return !shared.contains(name);
            }
        }
        return false;
    }

    private static URL sourceOf(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation();
    }
}
