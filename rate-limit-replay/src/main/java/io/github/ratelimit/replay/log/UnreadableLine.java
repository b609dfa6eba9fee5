package io.github.ratelimit.replay.log;

/** Says what a line lacks. It never quotes the line, which may hold a secret. */
final class UnreadableLine extends Exception {

    private static final long serialVersionUID = 1L;

    UnreadableLine(String reason) {
        super(reason, null, false, false);
    }
}
