package io.github.ratelimit.internal.http;

import io.github.ratelimit.internal.adapter.HttpStatuses;
import io.github.ratelimit.internal.security.SecurityFailures;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;

/**
 * Works out which status the application chose for a request. The response's own status will not do, as a caller can
 * change it after the work is done: with an {@code Accept} header that cannot be met, a {@code Range}, a precondition,
 * or by hanging up.
 */
public final class AppAnswer {

    private static final int NONE = -1;

    /** What content negotiation, ranges and preconditions make of an answer. A 304 is left as it is. */
    private static final Set<Integer> CALLERS_CHOICE = Set.of(206, 406, 412, 416);

    private static final ClassValue<Boolean> IS_ASYNCHRONOUS = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
        }
    };

    /** The status that the handler, or the exception handler, of this dispatch returned. */
    private int returned = NONE;

    /** A status that nothing changes any more. */
    private int finalStatus = NONE;

    /** The status with which a stream began. */
    private int ofStream = NONE;

    private boolean deniedByHandler;
    private volatile boolean timedOut;

    /** Another handler, or the result of an asynchronous one, is about to decide. */
    public void forgetReturnedStatus() {
        returned = NONE;
    }

    /** Only the first value counts. A later one is an exception handler's answer to a failure to write the first. */
    public void onReturn(int status) {
        returned = returned == NONE ? status : returned;
    }

    public void onStream(int status) {
        ofStream = ofStream == NONE ? status : ofStream;
    }

    public void onTimeout() {
        timedOut = true;
    }

    public void onCallerLeft() {
        fixStatus(ofStream != NONE ? ofStream : HttpStatuses.UNKNOWN);
    }

    /** Returns whether a handler's value only stands for a later one, as a future or a Flux does. */
    public static boolean isStillToCome(@Nullable Object value) {
        return value != null && IS_ASYNCHRONOUS.get(value.getClass());
    }

    /** Returns the status that a handler's value stands for. Unless the value has one, that is the response's so far. */
    public static int statusOf(@Nullable Object value, int ofResponse) {
        if (value instanceof ResponseEntity<?> entity) {
            return entity.getStatusCode().value();
        }
        if (value instanceof ErrorResponse error) {
            return error.getStatusCode().value();
        }
        return value instanceof ProblemDetail problem ? problem.getStatus() : ofResponse;
    }

    /** Lets the status that a handler has returned stand, whatever fails afterwards. Returns false if there is none. */
    public boolean keepReturnedStatus() {
        if (returned != NONE) {
            fixStatus(returned);
        }
        return returned != NONE;
    }

    /** Notes an exception of the application's own. {@code sent} is the response's status. */
    public void onOwnFailure(Throwable failure, boolean committed, int sent) {
        if (committed && sent < 400) {
            fixStatus(500);
        } else {
            deniedByHandler |= SecurityFailures.isAnsweredBySecurity(failure);
        }
    }

    public synchronized void fixStatus(int status) {
        finalStatus = finalStatus == NONE ? status : finalStatus;
    }

    public boolean isFinal() {
        return finalStatus != NONE;
    }

    /** Returns the status of a request that ended with no response to look at. */
    public int statusWithoutResponse() {
        onCallerLeft();
        return finalStatus;
    }

    /**
     * Returns the status that the application chose, or {@link HttpStatuses#UNKNOWN}.
     *
     * @param threw whether an exception is on its way to the container, which turns it into a 500
     */
    public int status(int sent, boolean threw) {
        if (finalStatus != NONE) {
            return finalStatus;
        }
        if (returned != NONE) {
            // Otherwise the response is right: a redirecting view or a ResponseBodyAdvice sets its status later.
            return threw || CALLERS_CHOICE.contains(sent) ? returned : sent;
        }
        if (deniedByHandler && sent / 100 == 3) {
            // Spring Security sends a browser to the login page, where any other caller gets a 401.
            return 401;
        }
        return threw && sent < 400 ? 500 : sent;
    }

    /** Returns whether the handler was still at work when the request timed out. */
    boolean timedOut() {
        return timedOut;
    }
}
