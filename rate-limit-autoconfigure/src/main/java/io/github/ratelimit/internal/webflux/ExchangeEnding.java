package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.adapter.HttpStatuses;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.http.AppAnswer;
import io.github.ratelimit.internal.http.Endpoints;
import io.github.ratelimit.internal.http.Gateways;
import io.github.ratelimit.internal.http.RequestOutcome;
import io.github.ratelimit.internal.policy.Outcome;
import io.github.ratelimit.internal.security.SecurityFailures;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.converter.HttpMessageNotWritableException;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.validation.method.MethodValidationResult;
import org.springframework.web.ErrorResponse;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.NotAcceptableStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.DisconnectedClientHelper;
import reactor.core.publisher.SignalType;

/** Ends one WebFlux request, once: it works out the {@link Outcome} from what the handler did, and closes the lease with it. */
final class ExchangeEnding extends RequestOutcome {

    private final ServerHttpResponse response;

    private volatile boolean hasResult;
    private volatile boolean checkedCredentials;
    private volatile boolean cancelled;

    ExchangeEnding(Lease lease, ServerHttpResponse response) {
        super(lease);
        this.response = response;
    }

    private int status() {
        HttpStatusCode status = response.getStatusCode();
        return status == null ? 200 : status.value();
    }

    /** One of Spring Security's filters has found this request's own credentials to be right. */
    void onCredentialsAccepted() {
        checkedCredentials = true;
        login.onSuccess();
    }

    boolean hasCheckedCredentials() {
        return checkedCredentials;
    }

    /** The request has a user, whether by its credentials or by its session. */
    void onSignedIn() {
        login.onSuccess();
    }

    /** A handler, or an exception handler, has returned. If its value is still to come, {@link #onValue} follows. */
    void onResult(boolean isStream) {
        hasResult = true;
        if (isStream) {
            lease.expectStream();
        }
    }

    void onValue(@Nullable Object value) {
        answer.onReturn(
                value instanceof ServerResponse functional
                        ? functional.statusCode().value()
                        : AppAnswer.statusOf(value, status()));
    }

    void onCommit() {
        if (isAnsweredBy(Outcome.Answerer.HANDLER)
                && Endpoints.hasStreamType(response.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE))) {
            beginStream(answer.status(status(), false));
        }
    }

    /** Notes an exception. One that the caller brought about says nothing of the application's health. */
    void onFailure(Throwable failure, ExchangeCaller caller) {
        // At a gateway, the connection that broke before the response began is the upstream's.
        if (DisconnectedClientHelper.isClientDisconnectedException(failure)
                && (response.isCommitted() || !Gateways.ON_WEBFLUX)) {
            onCallerLeft();
        } else if (hasResult
                && (failure instanceof NotAcceptableStatusException
                        || failure instanceof HttpMessageNotWritableException)) {
            answer.keepReturnedStatus();
            answer.fixStatus(HttpStatuses.UNKNOWN);
        } else {
            // The body of a ResponseEntity may be a Flux that fails.
            answer.forgetReturnedStatus();
            answer.onOwnFailure(failure, response.isCommitted(), status());
        }
        if (SecurityFailures.isLoginFailure(failure)) {
            login.onFailure(failure);
        } else if (SecurityFailures.isRuleVerdict(failure)) {
            login.onAccessDenied(caller::mayHaveCredentials);
        }
        if (!answer.isFinal() && isUnfit(failure)) {
            onCallersFault();
        }
    }

    /** Returns whether WebFlux would answer the exception with a 4xx, were it not for a catch-all exception handler. */
    private static boolean isUnfit(Throwable failure) {
        return failure instanceof DataBufferLimitException
                || failure instanceof MethodValidationResult
                || (failure instanceof ErrorResponse error
                        && error.getStatusCode().is4xxClientError());
    }

    private void onCallerLeft() {
        onCallersPace();
        if (!answer.keepReturnedStatus() && response.isCommitted()) {
            answer.fixStatus(answer.status(status(), false));
        }
        answer.onCallerLeft();
    }

    boolean wasCancelled() {
        return cancelled;
    }

    void end(SignalType signal, ServerWebExchange exchange) {
        if (lease.isClosed()) {
            return;
        }
        if (isMeasured()) {
            onRouted(FluxRoutes.template(exchange));
        }
        if (mayBeSentToLogin()) {
            onFilterRedirect(
                    response.getHeaders().getFirst(HttpHeaders.LOCATION),
                    exchange.getRequest().getPath().value());
        }
        if (signal == SignalType.CANCEL) {
            cancelled = true;
            onCallerLeft();
        }
        closeLease(answer.status(status(), signal == SignalType.ON_ERROR));
    }
}
