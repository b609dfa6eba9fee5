package io.github.ratelimit.internal.http;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.RefusalTerms;
import io.github.ratelimit.internal.policy.Micros;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.json.JsonWriter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** What a refused caller is told, beside the status and the {@link RateLimitHeaders}. */
public final class RefusalResponse {

    private static final String QUOTA_EXCEEDED = "https://iana.org/assignments/http-problem-types#quota-exceeded";
    private static final String REDUCED_CAPACITY =
            "https://iana.org/assignments/http-problem-types#temporary-reduced-capacity";

    private static final String START_OF_429 = start(HttpStatus.TOO_MANY_REQUESTS);
    private static final JsonWriter<Object> JSON = JsonWriter.standard();

    private RefusalResponse() {}

    /** Hands the name and the value of each header field to {@code fields}. */
    public static void writeFields(RateLimitExceededException refusal, BiConsumer<String, String> fields) {
        RefusalTerms.retryAfter(refusal, Micros.SECOND)
                .ifPresent(seconds -> fields.accept(HttpHeaders.RETRY_AFTER, Long.toString(seconds)));
        fields.accept(HttpHeaders.CACHE_CONTROL, "no-store");
    }

    /** Returns the body, as an RFC 9457 problem document. */
    public static String problemDocument(RateLimitExceededException refusal) {
        String policies = "";
        for (String policy : refusal.violatedPolicies()) {
            policies = policies.isEmpty() ? quoted(policy) : policies + "," + quoted(policy);
        }
        String start = refusal.status() == 429 ? START_OF_429 : start(HttpStatus.valueOf(refusal.status()));
        return start + quoted(refusal.getMessage()) + ",\"violated-policies\":[" + policies + "]}";
    }

    /** Returns the members that depend only on the status, up to the value of {@code detail}. */
    private static String start(HttpStatus status) {
        String type = switch (status) {
            case TOO_MANY_REQUESTS -> QUOTA_EXCEEDED;
            case SERVICE_UNAVAILABLE -> REDUCED_CAPACITY;
            default -> "about:blank";
        };
        return "{\"type\":\"" + type + "\",\"title\":\"" + status.getReasonPhrase() + "\",\"status\":" + status.value()
                + ",\"detail\":";
    }

    /** {@link JsonWriter} takes longer than all the rest of a refusal, so it gets only text that needs escapes. */
    private static String quoted(@Nullable String text) {
        return text == null || needsEscapes(text) ? JSON.writeToString(text) : '"' + text + '"';
    }

    private static boolean needsEscapes(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                return true;
            }
        }
        return false;
    }
}
