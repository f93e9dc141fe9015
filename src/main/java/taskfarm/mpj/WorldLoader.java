package taskfarm.mpj;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

final class WorldLoader extends ClassLoader {
    private static final Map<String, byte[]> BYTES = new ConcurrentHashMap<>();

    WorldLoader() {
        super(WorldLoader.class.getClassLoader());
    }

    static Communicator newCommunicator() throws IOException {
        try {
            return (Communicator) new WorldLoader()
                    .loadClass("taskfarm.mpj.NioRank")
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String n, boolean r) throws ClassNotFoundException {
        if (!(n.startsWith("mpi.")
                || n.startsWith("mpjdev.")
                || n.startsWith("xdev.")
                || n.startsWith("mpjbuf.")
                || n.startsWith("taskfarm.mpj.NioRank"))) return super.loadClass(n, r);
        Class<?> c = findLoadedClass(n);
        if (c != null) return c;
        byte[] b = BYTES.computeIfAbsent(n, k -> {
            try (InputStream in = getParent().getResourceAsStream(k.replace('.', '/') + ".class")) {
                return in.readAllBytes();
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        });
        return defineClass(n, b, 0, b.length);
    }
}
