package io.github.ratelimit.replay.cli;

/** Options that do not go together. The usage is shown with the message. */
final class UsageException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private UsageException(String message) {
        super(message);
    }

    static void unless(boolean condition, String message) {
        if (!condition) {
            throw new UsageException(message);
        }
    }
}
