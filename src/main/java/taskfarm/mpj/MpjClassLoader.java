package taskfarm.mpj;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import mpi.MPI;
import mpjdev.MPJDev;
import xdev.niodev.NIODevice;

/**
 * MPJ Express keeps a rank in static fields, so each further rank of this JVM gets its own copy of those classes. All
 * loaders of a jar share its descriptor, so this one needs no closing.
 */
final class MpjClassLoader extends URLClassLoader {
    /** Reading the jars again for each copy would make a link take a quarter longer to set up. */
    private static final Map<String, byte[]> CLASS_FILES = new ConcurrentHashMap<>();

    static {
        registerAsParallelCapable();
    }

    private final boolean cachesClassFiles;
    private final List<String> prefixes;
    private final Set<String> shared;

    private MpjClassLoader(Class<?> device, List<String> prefixes, Set<String> shared, boolean cachesClassFiles) {
        super(
                new URL[] {sourceOf(MPI.class), sourceOf(device), sourceOf(MpjClassLoader.class)},
                MpjClassLoader.class.getClassLoader());
        this.cachesClassFiles = cachesClassFiles;
        this.prefixes = prefixes;
        this.shared = shared;
    }

    /** The device through which the ranks communicate stays shared, and so do the types that it hands to them. */
    static Rank ofSmpdevRank() {
        String rank = "taskfarm.mpj.WorldRank";
        Set<String> shared = Set.of(
                "mpi.MPIException",
                "mpjdev.Status",
                "mpjdev.Request",
                "mpjdev.MPJDevException",
                "mpjdev.CompletionHandler");
        return new MpjClassLoader(MPJDev.class, List.of("mpi.", "mpjdev.", rank), shared, false)
                .create(rank, Rank.class);
    }

    /** Of mpjbuf, only the pool has static state. The buffer classes stay shared, since they cost most to load. */
    static Communicator ofNiodevRank() {
        String rank = "taskfarm.mpj.NioRank";
        Set<String> shared = Set.of(
                "mpjbuf.Buffer",
                "mpjbuf.NIOBuffer",
                "mpjbuf.RawBuffer",
                "mpjbuf.Type",
                "mpjbuf.BufferException",
                "mpjbuf.BufferOverflowException",
                "mpjbuf.BufferUnderflowException",
                "mpjbuf.DynamicBufferException",
                "mpjbuf.IllegalArgumentException",
                "mpjbuf.SectionSizeMismatchException",
                "mpjbuf.TypeMismatchException",
                "mpjbuf.WrongStateException");
        return new MpjClassLoader(NIODevice.class, List.of("mpi.", "mpjdev.", "mpjbuf.", "xdev.", rank), shared, true)
                .create(rank, Communicator.class);
    }

    private <T> T create(String name, Class<T> type) {
        try {
            return loadClass(name).asSubclass(type).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw ReflectiveAccess.unknownVersion(e);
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

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (!cachesClassFiles) {
            return super.findClass(name);
        }
        byte[] classFile = CLASS_FILES.get(name);
        if (classFile == null) {
            classFile = read(name);
            CLASS_FILES.put(name, classFile);
        }
        return defineClass(name, classFile, 0, classFile.length);
    }

    /** Not through the parent, which would search the JDK's modules first. */
    private byte[] read(String name) throws ClassNotFoundException {
        URL file = findResource(name.replace('.', '/') + ".class");
        if (file == null) {
            throw new ClassNotFoundException(name);
        }
        try (InputStream in = file.openStream()) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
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
