package taskfarm.mpj;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Closes resources that are being discarded, where a failure to close changes nothing. */
final class Quietly {
    private Quietly() {}

    static void close(@Nullable Closeable resource) {
        try {
            if (resource != null) {
                resource.close();
            }
        } catch (IOException ignored) {
            // Linux frees the descriptor all the same.
        }
    }
}
