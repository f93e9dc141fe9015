package taskfarm.mpj;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * MPJ Express keeps a rank in static fields, so each further rank of this JVM gets its own copy of those classes. The
 * loader holds no file, and so needs no closing.
 */
final class PrivateCopy extends ClassLoader {
    /** Shared, so that the jars are read once however many copies there are. */
    private static final Map<String, byte[]> CLASS_FILES = new ConcurrentHashMap<>();

    private final String rank;
    private final List<String> packages;
    private final Set<String> shared;

    private PrivateCopy(String rank, List<String> packages, Set<String> shared) {
        super(PrivateCopy.class.getClassLoader());
        this.rank = rank;
        this.packages = packages;
        this.shared = shared;
    }

    /** The device, where the ranks meet, stays shared, and so does what it hands to them. */
    static Rank ofSmpdevRank() {
        Set<String> shared = Set.of(
                "mpi.MPIException",
                "mpjdev.Status",
                "mpjdev.Request",
                "mpjdev.MPJDevException",
                "mpjdev.CompletionHandler");
        return new PrivateCopy("taskfarm.mpj.WorldRank", List.of("mpi.", "mpjdev."), shared).newRank(Rank.class);
    }

    static Communicator ofNiodevRank() {
        return new PrivateCopy("taskfarm.mpj.NioRank", List.of("mpi.", "mpjdev.", "mpjbuf.", "xdev."), Set.of())
                .newRank(Communicator.class);
    }

    private <T> T newRank(Class<T> type) {
        try {
            return loadClass(rank).asSubclass(type).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw Insides.unknownVersion(e);
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!isCopied(name)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        byte[] classFile = CLASS_FILES.get(name);
        if (classFile == null) {
            classFile = read(name);
            CLASS_FILES.put(name, classFile);
        }
        return defineClass(name, classFile, 0, classFile.length);
    }

    private boolean isCopied(String name) {
        for (String prefix : packages) {
            if (name.startsWith(prefix)) {
                return !shared.contains(name);
            }
        }
        return name.startsWith(rank);
    }

    private byte[] read(String name) throws ClassNotFoundException {
        try (InputStream in = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            return in.readAllBytes();
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
