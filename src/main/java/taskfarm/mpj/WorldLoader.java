package taskfarm.mpj;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A copy of MPJ Express and of {@link NioRank} for one niodev world. It holds no file, so it needs no closing. */
final class WorldLoader extends ClassLoader {
    private static final String RANK = "taskfarm.mpj.NioRank";
    private static final List<String> OWN_PREFIXES = List.of("mpi.", "mpjdev.", "mpjbuf.", "xdev.", RANK);

    /** Shared, so that the jars are read once however many worlds there are. */
    private static final Map<String, byte[]> CLASS_FILES = new ConcurrentHashMap<>();

    private WorldLoader() {
        super(WorldLoader.class.getClassLoader());
    }

    static Communicator newCommunicator() {
        try {
            return new WorldLoader()
                    .loadClass(RANK)
                    .asSubclass(Communicator.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("links between hosts need MPJ Express 0.44", e);
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        for (String prefix : OWN_PREFIXES) {
            if (name.startsWith(prefix)) {
                Class<?> loaded = findLoadedClass(name);
                return loaded == null ? findClass(name) : loaded;
            }
        }
        return super.loadClass(name, resolve);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] classFile = CLASS_FILES.get(name);
        if (classFile == null) {
            classFile = read(name);
            CLASS_FILES.put(name, classFile);
        }
        return defineClass(name, classFile, 0, classFile.length);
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
