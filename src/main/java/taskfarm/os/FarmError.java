package taskfarm.os;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** The farm itself can't go on; the raw message says why and what to do. Exit status 70. */
public final class FarmError extends RuntimeException {
    private static final long serialVersionUID = 1;

    public FarmError(String message) {
        super(message);
    }

    public FarmError(String message, Throwable cause) {
        super(message, cause);
    }

    /** The system's message for an I/O failure. The exceptions of {@code java.nio} often give only the path. */
    public static String reason(IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return "No such file or directory";
        }
        if (failure instanceof AccessDeniedException) {
            return "Permission denied";
        }
        if (failure instanceof FileAlreadyExistsException) {
            return "File exists";
        }
        String reason = failure instanceof FileSystemException system ? system.getReason() : failure.getMessage();
        return reason == null ? failure.getClass().getSimpleName() : reason;
    }
}
