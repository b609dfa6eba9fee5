package io.github.ratelimit.internal.store.shared;

/** Says that a batch got no answer, but may get one on the same link. It is an outage only if that goes on for the timeout. */
public final class SendAgain extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public SendAgain(String message) {
        super(message, null, false, false);
    }

    public SendAgain(Throwable cause) {
        super(null, cause, false, false);
    }

    static boolean isCauseOf(Throwable failure) {
        return failure instanceof SendAgain || failure.getCause() instanceof SendAgain;
    }
}
