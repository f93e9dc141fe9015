package taskfarm.mpj;

import mpi.MPI;
import mpi.Request;
import mpjdev.javampjdev.MPJDev;
import xdev.niodev.NIODevice;

/**
 * A rank of a two-rank niodev world. MPJ keeps a world in static fields, so this class is loaded anew for each, along
 * with MPJ. It can reach only what is public in the rest of this package.
 */
public final class NioRank implements Communicator {
    private int peer;

    public NioRank() throws ReflectiveOperationException {
        NioRankBuffers.install();
    }

    @Override
    public Object device() {
        if (MPJDev.dev == null) {
            MPJDev.dev = new NIODevice();
        }
        return MPJDev.dev;
    }

    @Override
    public void init(int rank, String configuration) {
        peer = 1 - rank;
        MPI.Init(new String[] {Integer.toString(rank), configuration, "niodev"});
    }

    @Override
    public void send(byte[] message, int tag) {
        MPI.COMM_WORLD.Send(message, 0, message.length, MPI.BYTE, peer, tag);
    }

    @Override
    public Receipt post(byte[] buffer, int tag) {
        return new Posted(MPI.COMM_WORLD.Irecv(buffer, 0, buffer.length, MPI.BYTE, peer, tag));
    }

    private record Posted(Request posted) implements Receipt {
        @Override
        public Object request() {
            return posted.req;
        }

        @Override
        public boolean arrived() {
            return posted.req.itest() != null;
        }

        @Override
        public int take() {
            return posted.Wait().Get_count(MPI.BYTE);
        }
    }
}
