package taskfarm.mpj;

import java.util.ArrayDeque;
import java.util.Queue;
import mpi.MPI;
import mpi.Request;
import mpjdev.MPJDev;

/** The MPI calls of a rank in this JVM's world or a site's. MPJ's state is static, so each needs its own loader. */
public final class WorldRank implements Rank {
    private static final int TAG = 1;

    private final Queue<Request> posted = new ArrayDeque<>();

    public WorldRank() {}

    @Override
    public void init(String[] arguments) {
        MPI.Init(arguments);
    }

    @Override
    public int number() {
        return MPI.COMM_WORLD.Rank();
    }

    @Override
    public int worldSize() {
        return MPI.COMM_WORLD.Size();
    }

    @Override
    public void post(byte[] frame, int to) {
        posted.add(MPI.COMM_WORLD.Isend(frame, 0, frame.length, MPI.BYTE, to, TAG));
        // Only Wait frees a send's buffer.
        while (!posted.isEmpty() && posted.element().req.itest() != null) {
            posted.remove().Wait();
        }
    }

    @Override
    public void send(byte[] frame, int to) {
        MPI.COMM_WORLD.Send(frame, 0, frame.length, MPI.BYTE, to, TAG);
    }

    @Override
    public int receive(byte[] buffer, int from) {
        return MPI.COMM_WORLD.Recv(buffer, 0, buffer.length, MPI.BYTE, from, TAG)
                .Get_count(MPI.BYTE);
    }

    @Override
    public Object device() {
        return MPJDev.dev;
    }
}
