package taskfarm.mpj;

/** No thread of a link keeps the JVM alive. MPJ's own inherit that from the one that calls {@code Init}. */
final class Daemon {
    private Daemon() {}

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
