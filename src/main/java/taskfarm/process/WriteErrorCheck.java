package taskfarm.process;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Finds out whether what a job wrote to a file was stored. Exit 0 doesn't show that. A network file system accepts
 * writes into its cache and reports a full disk or quota only at close, which hardly any program checks for stdout; a
 * sync gets that error. And many programs ignore even a write that fails at once; what is left then is a file that
 * ends with a whole block, on a disk that has no further one.
 *
 * <p>Only files on a network file system are synced, and only those that were written to, because a sync on a local
 * disk would cost a short job many times its own length.
 */
final class WriteErrorCheck implements AutoCloseable {
    /** The {@code f_type} of ext4, XFS, Btrfs, ZFS, F2FS, tmpfs, ramfs and overlayfs. */
    private static final Set<Long> LOCAL_TYPES =
            Set.of(0xef53L, 0x58465342L, 0x9123683eL, 0x2fc12fc1L, 0xf2f52010L, 0x01021994L, 0x858458f6L, 0x794c7630L);

    private static final int BLOCK = 4096;
    private static final int KEEP_SIZE = 1;

    /** AT_EMPTY_PATH and AT_STATX_DONT_SYNC: the descriptor's own file, without asking a server. */
    private static final int FROM_CACHE = 0x5000;

    private static final int TYPE_AND_SIZE = 0x201;
    private static final int TYPE_BITS = 0xf000;
    private static final int REGULAR_FILE = 0x8000;

    // The offsets in a struct statx, then in a struct statfs that follows it, then of an empty name.
    private static final int MODE = 28;
    private static final int SIZE = 40;
    private static final int DEVICE = 136;
    private static final int FILE_SYSTEM = 256;
    private static final int BLOCKS = FILE_SYSTEM + 16;
    private static final int AVAILABLE = FILE_SYSTEM + 32;
    private static final int NO_NAME = 384;

    private final NativeBlock block = new NativeBlock(NO_NAME + 1);
    private final Map<Long, Boolean> localDevices = new HashMap<>();

    /** The error number that says why some of the file's content is lost; 0 where none is known to be. */
    int writeError(int descriptor) {
        if (!describe(descriptor)) {
            return sync(descriptor);
        }
        if ((block.bytes().getShort(MODE) & TYPE_BITS) != REGULAR_FILE) {
            return 0;
        }
        long size = block.bytes().getLong(SIZE);
        if (isLocal(descriptor)) {
            return size % BLOCK == 0 && (size > 0 || isFull(descriptor)) ? allocationError(descriptor, size) : 0;
        }
        // A file of which the server took nothing is empty too, but the job has moved the shared offset.
        if (size == 0 && Libc.lseek(descriptor, 0, Libc.SEEK_CUR) <= 0) {
            return 0;
        }
        int errno = sync(descriptor);
        return errno == 0 && size % BLOCK == 0 ? allocationError(descriptor, size) : errno;
    }

    /** For a file whose writes the farm has checked itself, so that only a file server can still refuse them. */
    int delayedError(int descriptor) {
        return describe(descriptor) && isLocal(descriptor) ? 0 : sync(descriptor);
    }

    /** As {@link #writeError(int)}, for a file that the job has closed. Linux keeps such an error until someone syncs the file. */
    int writeError(String path) {
        try (NativeBlock name = new NativeBlock(1)) {
            int descriptor = Libc.open(name.putString(path), Libc.O_RDONLY | Libc.O_NONBLOCK | Libc.O_CLOEXEC, 0);
            if (descriptor < 0) {
                return 0;
            }
            int errno = writeError(descriptor);
            Libc.close(descriptor);
            return errno;
        }
    }

    static String reason(String what, int errno) {
        return "exit 0, but " + what + " was not stored whole: " + Libc.strerror(errno)
                + "; check the space and the quota there";
    }

    @Override
    public void close() {
        block.close();
    }

    private boolean describe(int descriptor) {
        return Libc.statx(descriptor, block.address() + NO_NAME, FROM_CACHE, TYPE_AND_SIZE, block.address()) == 0;
    }

    private boolean isLocal(int descriptor) {
        long device = block.bytes().getLong(DEVICE);
        Boolean local = localDevices.get(device);
        if (local == null) {
            local = describeFileSystem(descriptor)
                    && LOCAL_TYPES.contains(block.bytes().getLong(FILE_SYSTEM));
            localDevices.put(device, local);
        }
        return local;
    }

    private boolean describeFileSystem(int descriptor) {
        return Libc.fstatfs(descriptor, block.address() + FILE_SYSTEM) == 0;
    }

    /** The size is checked too, because a file system that reports no size also reports no free blocks. */
    private boolean isFull(int descriptor) {
        return describeFileSystem(descriptor)
                && block.bytes().getLong(BLOCKS) > 0
                && block.bytes().getLong(AVAILABLE) == 0;
    }

    /** Tries to allocate the block after the file's end. Returns ENOSPC or EDQUOT if there is no room, else 0. */
    private int allocationError(int descriptor, long size) {
        int errno = Libc.fallocate(descriptor, KEEP_SIZE, size, 1) == 0 ? 0 : Libc.errno();
        if (errno == Libc.EOPNOTSUPP) {
            return isFull(descriptor) ? Libc.ENOSPC : 0;
        }
        return errno == Libc.ENOSPC || errno == Libc.EDQUOT ? errno : 0;
    }

    /** Returns the error number, or 0. A file that can't be synced, such as a pipe, has no delayed writes. */
    private static int sync(int descriptor) {
        int errno = Libc.fsync(descriptor) == 0 ? 0 : Libc.errno();
        return errno == Libc.EINVAL || errno == Libc.EOPNOTSUPP ? 0 : errno;
    }
}
