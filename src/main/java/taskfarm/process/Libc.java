package taskfarm.process;

import com.sun.jna.FunctionMapper;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.lang.reflect.Method;
import java.util.Map;
import taskfarm.os.ThisProcess;

/**
 * The C library, direct-mapped: {@code posixSpawn} is {@code posix_spawn}. Addresses travel as {@code long}, which
 * costs no allocation. Only the system calls' numbers differ between x86-64 and aarch64.
 */
public final class Libc {
    private static final boolean ARM = ThisProcess.architecture().equals("aarch64");
    private static final long SYS_GETTID = ARM ? 178 : 186;
    private static final long SYS_TGKILL = ARM ? 131 : 234;
    static final long SYS_SCHED_SETATTR = ARM ? 274 : 314;
    static final long SYS_SCHED_GETATTR = ARM ? 275 : 315;
    static final long SYS_PIDFD_OPEN = 434;

    static final int O_RDONLY = 0;
    static final int O_WRONLY = 1;
    static final int O_RDWR = 2;
    static final int O_CREAT = 0x40;
    static final int O_NOCTTY = 0x100;
    static final int O_TRUNC = 0x200;
    static final int O_APPEND = 0x400;
    static final int O_NONBLOCK = 0x800;
    static final int O_CLOEXEC = 0x80000;
    static final int READ_AND_WRITE_FOR_ALL = 0b110_110_110;
    static final int F_SETFL = 4;
    static final int SEEK_SET = 0;
    static final int SEEK_CUR = 1;
    static final int SEEK_END = 2;
    static final int WNOHANG = 1;
    static final int SIGCHLD = 17;
    static final int SIGCONT = 18;

    static final int ENOENT = 2;
    static final int EINTR = 4;
    static final int E2BIG = 7;
    static final int ENOEXEC = 8;
    static final int EAGAIN = 11;
    static final int ENOMEM = 12;
    static final int EINVAL = 22;
    static final int ENFILE = 23;
    static final int EMFILE = 24;
    static final int ETXTBSY = 26;
    static final int ENOSPC = 28;
    static final int EOPNOTSUPP = 95;
    static final int EDQUOT = 122;

    /** Its default is to be ignored, and the JVM has no use for it. */
    private static final int SIGURG = 23;

    private static final NativeLibrary LIBRARY = load();

    static {
        Native.register(Libc.class, LIBRARY);
    }

    private Libc() {}

    static native int posixSpawn(long pid, long path, long actions, long attributes, long argv, long environment);

    static native int posixSpawnattrInit(long attributes);

    static native int posixSpawnattrSetflags(long attributes, short flags);

    static native int posixSpawnattrSetsigdefault(long attributes, long signals);

    static native int posixSpawnattrSetsigmask(long attributes, long signals);

    static native int posixSpawnFileActionsInit(long actions);

    static native int posixSpawnFileActionsDestroy(long actions);

    static native int posixSpawnFileActionsAdddup2(long actions, int from, int to);

    static native int posixSpawnFileActionsAddclose(long actions, int descriptor);

    static native int wait4(int pid, long status, int options, long usage);

    static native int waitid(int kind, int pid, long information, int options);

    static native int kill(int pid, int signal);

    static native long signal(int signal, long handler);

    static native int siginterrupt(int signal, int interrupts);

    static native int getpid();

    static native int getpgrp();

    static native int getrusage(int who, long usage);

    static native int clockGettime(int clock, long time);

    static native int prlimit(int pid, int resource, long wanted, long previous);

    static native int umask(int mask);

    static native int getpriority(int kind, int id);

    static native int setpriority(int kind, int id, int nice);

    static native int prctl(int option, long value, long third, long fourth, long fifth);

    static native int schedGetaffinity(int thread, long size, long mask);

    static native int schedSetaffinity(int thread, long size, long mask);

    static native long syscall(long number, long first, long second, long third, long fourth);

    static native int unshare(int flags);

    static native int chdir(long path);

    static native long getcwd(long buffer, long size);

    static native int access(long path, int mode);

    static native int open(long path, int flags, int mode);

    static native int close(int descriptor);

    static native long lseek(int descriptor, long offset, int whence);

    static native int ftruncate(int descriptor, long size);

    static native int fsync(int descriptor);

    static native int fallocate(int descriptor, int mode, long offset, long length);

    static native int statx(int descriptor, long path, int flags, int wanted, long status);

    static native int fstatfs(int descriptor, long status);

    static native int fcntl(int descriptor, int command, long argument);

    static native int pipe2(long descriptors, int flags);

    static native int socketpair(int domain, int type, int protocol, long descriptors);

    static native int eventfd(int initial, int flags);

    static native int eventfdWrite(int descriptor, long value);

    static native long read(int descriptor, long buffer, long size);

    static native long write(int descriptor, byte[] bytes, long size);

    static native long pwrite(int descriptor, byte[] bytes, long size, long offset);

    static native long pread(int descriptor, long buffer, long size, long offset);

    static native long send(int descriptor, byte[] message, long size, int flags);

    static native long recv(int descriptor, byte[] message, long size, int flags);

    static native int poll(long descriptors, long count, int millis);

    static native String strerror(int errno);

    static int errno() {
        return Native.getLastError();
    }

    static int threadId() {
        return (int) syscall(SYS_GETTID, 0, 0, 0, 0);
    }

    /** Makes the system call in which a thread of this JVM waits fail with EINTR, where a signal can do that. */
    static synchronized void interrupt(int thread) {
        // Any harmless function will do as the handler.
        signal(SIGURG, Pointer.nativeValue(LIBRARY.getGlobalVariableAddress("getpid")));
        siginterrupt(SIGURG, 1);
        syscall(SYS_TGKILL, getpid(), thread, SIGURG, 0);
    }

    /** Binds the native methods of a class whose functions an older glibc lacks. */
    static boolean bindIfPresent(Class<?> functions) {
        try {
            Native.register(functions, LIBRARY);
            return true;
        } catch (UnsatisfiedLinkError absent) {
            return false;
        }
    }

    private static NativeLibrary load() {
        // Without this JNA runs ldconfig to build a search path, and libc is loaded already.
        System.getProperties().putIfAbsent("jna.platform.library.path", "");
        return NativeLibrary.getProcess(Map.of(Library.OPTION_FUNCTION_MAPPER, new SnakeCase()));
    }

    private static final class SnakeCase implements FunctionMapper {
        @Override
        public String getFunctionName(NativeLibrary library, Method method) {
            StringBuilder name = new StringBuilder();
            for (int i = 0; i < method.getName().length(); i++) {
                char letter = method.getName().charAt(i);
                name.append(Character.isUpperCase(letter) ? "_" : "").append(Character.toLowerCase(letter));
            }
            return name.toString();
        }
    }
}
