package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The numbers that stand for the kinds of limit on every server. They count from one, and outlast a release. */
public final class StoredKinds {
    private static final List<Limit.Kind> IN_ORDER = Arrays.stream(Limit.Kind.values())
            .sorted(Comparator.comparingInt(StoredKinds::codeOf))
            .toList();

    public static final int LAST_CODE = IN_ORDER.size();

    private StoredKinds() {}

    public static byte codeOf(Limit.Kind kind) {
        return switch (kind) {
            case SLIDING_LOG -> 1;
            case SLIDING_WINDOW -> 2;
            case FIXED_WINDOW -> 3;
            case TOKEN_BUCKET -> 4;
            case LEAKY_BUCKET -> 5;
            case QUOTA -> 6;
            case IN_FLIGHT -> 7;
        };
    }

    public static Limit.Kind kindOf(int code) {
        return IN_ORDER.get(code - 1);
    }
}
