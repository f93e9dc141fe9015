package taskfarm.journal;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * An empty file in the run folder for each remote agent that may have jobs running. After a master's death, the next
 * one can tell from these that all agents have cleaned up, and need not wait out the host timeout.
 */
public record AgentPresence(Path file) implements AutoCloseable {
    private static final String PREFIX = "agent-";

    public static AgentPresence register(Path folder) {
        Path file = folder.resolve(
                PREFIX + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".present");
        try {
            Files.createFile(file);
        } catch (IOException readOnly) {
            // Even without the file, the agent stops its jobs when it sees another master take over.
        }
        return new AgentPresence(file);
    }

    public static List<AgentPresence> in(Path folder) {
        List<AgentPresence> found = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, PREFIX + "*.present")) {
            files.forEach(file -> found.add(new AgentPresence(file)));
        } catch (IOException removed) {
            // The journal's next write reports it.
        }
        return found;
    }

    /** Removes the files of agents that died. */
    public static void clear(Path folder) {
        in(folder).forEach(AgentPresence::close);
    }

    @Override
    public void close() {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            // A leftover file only makes the next master wait after a crash.
        }
    }
}
