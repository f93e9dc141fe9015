package taskfarm.mpj;

/** One rank's view of {@code COMM_WORLD}. It is public because its implementation may have another class loader. */
public interface Rank {
    /** {@code MPI.Init}. */
    void init(String[] arguments);

    int number();

    int worldSize();

    /** Returns without waiting for the other rank to receive. Calls must not overlap. */
    void post(byte[] frame, int to);

    void send(byte[] frame, int to);

    /** Returns the frame's length. */
    int receive(byte[] buffer, int from);

    /** MPJ's device. */
    Object device();
}
