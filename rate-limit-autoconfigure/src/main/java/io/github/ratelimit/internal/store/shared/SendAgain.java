package io.github.ratelimit.internal.store.shared;

import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Says that a batch got no answer, but may get one on the same link. It is an outage only if that goes on for the timeout. */
public final class SendAgain extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final boolean afterReply;

    private SendAgain(@Nullable String message, @Nullable Throwable cause, boolean afterReply) {
        super(message, cause, false, false);
        this.afterReply = afterReply;
    }

    /** The server has not been silent, but has turned the batch away. If that followed another in transit, none of it has run. */
    public static SendAgain afterReply(String reason) {
        return new SendAgain(reason, null, true);
    }

    /** The batch or its reply has not arrived. */
    public static SendAgain afterLoss(Throwable cause) {
        return new SendAgain(null, cause, false);
    }

    boolean isAfterReply() {
        return afterReply;
    }

    /** Returns null for any other failure. */
    static @Nullable SendAgain in(Throwable failure) {
        Throwable unwrapped = failure instanceof CompletionException ? failure.getCause() : failure;
        return unwrapped instanceof SendAgain again ? again : null;
    }
}
