package taskfarm.journal;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/**
 * Records as JSON objects with a {@code format} number. Component names are the stored names, so they can't be changed.
 * Raw text keeps its bytes, and fields that this release doesn't know are skipped.
 */
public final class JsonFiles {
    private static final int FORMAT = 1;
    private static final ObjectMapper JSON = new ObjectMapper()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES);

    private JsonFiles() {}

    /** One line. */
    public static String text(Record value) {
        ObjectNode fields = JSON.valueToTree(value);
        return JSON.createObjectNode().put("format", FORMAT).setAll(fields) + "\n";
    }

    public static <T extends Record> T parse(String text, Class<T> type, String place, String... addedLater) {
        try {
            JsonNode tree = JSON.readTree(text);
            if (tree.path("format").asInt() > FORMAT) {
                throw new UserError(
                        place + ": a newer release wrote it, in format " + tree.path("format") + "; use that release");
            }
            if (tree.path("format").asInt() == FORMAT) {
                for (String field : addedLater) {
                    ((ObjectNode) tree).putIfAbsent(field, JSON.getNodeFactory().textNode(""));
                }
                return JSON.treeToValue(tree, type);
            }
            throw new FarmError(place + ": it is damaged; remove it");
        } catch (JsonProcessingException e) {
            throw new FarmError(place + ": it is damaged; remove it", e);
        }
    }

    /**
     * Returns empty where the file is missing, or was created to reserve its name and has no contents yet.
     *
     * @param addedLater fields that earlier releases didn't write, and that are then empty or 0
     */
    public static <T extends Record> Optional<T> read(String file, Class<T> type, String... addedLater) {
        try {
            String text = Raw.of(Files.readAllBytes(Raw.path(file)));
            return text.isEmpty() ? Optional.empty() : Optional.of(parse(text, type, file, addedLater));
        } catch (NoSuchFileException missing) {
            return Optional.empty();
        } catch (IOException e) {
            throw new FarmError(file + ": can't read it (" + FarmError.reason(e) + "); check its permissions", e);
        }
    }

    /** Writes the file atomically. */
    public static void write(String file, Record value) {
        try {
            Files.createDirectories(Raw.path(PathNames.parent(file)));
            Path draft = Raw.path(PathNames.parent(file) + "/.draft-" + UUID.randomUUID());
            Files.write(draft, Raw.bytes(text(value)), CREATE_NEW, WRITE, SYNC);
            Files.move(draft, Raw.path(file), ATOMIC_MOVE);
        } catch (IOException e) {
            throw unwritable(file, e);
        }
    }

    public static FarmError unwritable(String file, IOException cause) {
        return new FarmError(
                file + ": can't write it (" + FarmError.reason(cause) + "); make room, or check the permissions",
                cause);
    }
}
