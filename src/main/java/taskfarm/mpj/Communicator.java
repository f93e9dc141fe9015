package taskfarm.mpj;

/** The MPI calls of a two-rank niodev world. Public only because its implementation lives in another class loader. */
public interface Communicator {
    /** A receive that has been posted. */
    interface PendingReceive {
        /** niodev's request, which it notifies on arrival. */
        Object request();

        boolean arrived();

        /** Copies the message that has arrived into the buffer, and returns its length. */
        int take();
    }

    /** The {@code NIODevice} that {@link #init} will use. */
    Object device();

    void init(int rank, String configuration);

    void send(byte[] message, int tag);

    PendingReceive post(byte[] buffer, int tag);
}
