package io.github.ratelimit.replay;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.zip.ZipException;

/** Input that cannot be replayed. The message names the cause and the fix, and is all that the user sees. */
public final class ReplayException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public ReplayException(String message) {
        super(message);
    }

    /** Reports a failed file operation, such as "read access.log". */
    public static ReplayException cannot(String action, IOException cause) {
        return new ReplayException("Cannot " + action + ": " + reason(cause) + ".");
    }

    private static String reason(IOException cause) {
        if (cause instanceof NoSuchFileException) {
            return "there is no such file or directory";
        }
        if (cause instanceof AccessDeniedException) {
            return "permission is denied";
        }
        if (cause instanceof EOFException || cause instanceof ZipException) {
            return "the gzip data is cut short or damaged";
        }
        return String.valueOf(cause instanceof FileSystemException file ? file.getReason() : cause.getMessage());
    }
}
