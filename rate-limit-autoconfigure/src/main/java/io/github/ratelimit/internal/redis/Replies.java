package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Reads what Redis answers, in whichever form a client and a protocol version hand it over. */
final class Replies {

    private static final Pattern ERROR_CODE = Pattern.compile("[A-Z]{3,}(?= )");

    private Replies() {}

    /** Returns the first word of an error that Redis sent, such as {@code MOVED}, or nothing for any other failure. */
    static String errorCode(Throwable failure) {
        Matcher code = ERROR_CODE.matcher(message(failure));
        return code.lookingAt() ? code.group() : "";
    }

    /** Returns where an error such as {@code MOVED 3999 10.0.0.2:6379} points. */
    static Address redirection(Throwable failure, Address asked) {
        return Address.parse(message(failure).split(" ", -1)[2], asked);
    }

    /** A key of a moving slot can expire just as its script starts. The script then fails at its first read. */
    static boolean isKeyElsewhere(Throwable failure) {
        return message(failure).contains("non local key");
    }

    private static String message(Throwable failure) {
        return requireNonNullElse(
                NestedExceptionUtils.getMostSpecificCause(failure).getMessage(), "");
    }

    static String text(@Nullable Object value) {
        return value instanceof byte[] bytes ? new String(bytes, UTF_8) : Objects.toString(value, "");
    }

    /** Reads a map, which comes as entries, or as names and values in turn. */
    static Map<String, String> fields(List<?> reply) {
        Map<String, String> fields = new HashMap<>();
        for (Iterator<?> each = reply.iterator(); each.hasNext(); ) {
            Object next = each.next();
            if (next instanceof Map.Entry<?, ?> entry) {
                fields.put(text(entry.getKey()), text(entry.getValue()));
            } else {
                fields.put(text(next), text(each.next()));
            }
        }
        return fields;
    }
}
