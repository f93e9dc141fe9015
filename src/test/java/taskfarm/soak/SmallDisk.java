package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import taskfarm.batch.ExternalCommand;
import taskfarm.batch.ExternalCommand.Result;

/** A tmpfs that can be filled. The cluster's hosts see it if they start after it is mounted. */
record SmallDisk(Path path, Thread atExit) implements AutoCloseable {
    static SmallDisk mount(Path path, long bytes) throws IOException {
        Files.createDirectory(path);
        check(ExternalCommand.of("mount", "-t", "tmpfs", "-o", "size=" + bytes, "tmpfs", path.toString()));
        Thread atExit = new Thread(() -> unmount(path));
        Runtime.getRuntime().addShutdownHook(atExit);
        return new SmallDisk(path, atExit);
    }

    /** Takes all the room that there is now, and keeps what it has taken before. */
    void fill() {
        Result result = ExternalCommand.of("sh", "-c", "LC_ALL=C cat /dev/zero >>\"$0\"", path + "/filler")
                .run();
        assertThat(result.complaint()).contains("No space left on device");
    }

    void makeRoom() throws IOException {
        Files.delete(path.resolve("filler"));
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(atExit);
        unmount(path);
    }

    private static void unmount(Path path) {
        check(ExternalCommand.of("umount", "--lazy", path.toString()));
    }

    private static void check(ExternalCommand command) {
        Result result = command.run();
        assertThat(result.status()).as(result.complaint()).isZero();
    }
}
