package taskfarm.mpj;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.Set;
import mpi.MPI;

/** Gives a rank of an smpdev world its own copy of MPJ's static state. The device, where ranks meet, stays shared. */
final class RankLoader extends URLClassLoader {
    private static final String OWN_RANK = "taskfarm.mpj.WorldRank";
    private static final Set<String> SHARED = Set.of(
            "mpi.MPIException",
            "mpjdev.Status",
            "mpjdev.Request",
            "mpjdev.MPJDevException",
            "mpjdev.CompletionHandler");

    static {
        registerAsParallelCapable();
    }

    private RankLoader() {
        super(
                new URL[] {sourceOf(MPI.class), sourceOf(mpjdev.MPJDev.class), sourceOf(Rank.class)},
                RankLoader.class.getClassLoader());
    }

    static Rank newRank() {
        try {
            return (Rank) new RankLoader().loadClass(OWN_RANK).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("can't load MPJ Express", e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        boolean own = name.startsWith("mpi.") || name.startsWith("mpjdev.") || name.equals(OWN_RANK);
        if (!own || SHARED.contains(name)) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? findClass(name) : loaded;
        }
    }

    private static URL sourceOf(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation();
    }
}
